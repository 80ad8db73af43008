from django import template

from chat.library.models import Document
from identities.models import Agent

register = template.Library()


@register.simple_tag
def shared_documents(agent: Agent) -> list[Document]:
    """For the publishing page, which a lower app serves."""
    return list(Document.objects.filter(agent=agent, shared=True))
