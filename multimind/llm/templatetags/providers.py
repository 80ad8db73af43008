"""Where the site sends text, for the page that explains it."""

from django import template
from django.conf import settings

from multimind.llm import embedders, targets
from multimind.llm.embedders.remote import default_server
from multimind.llm.servers import Server

register = template.Library()
register.simple_tag(targets.providers_in_use)


@register.simple_tag
def embedding_server() -> Server | None:
    """The server that is sent memory to index. None when that is done on this machine, or not at all."""
    return default_server() if settings.EMBEDDING_MODEL.startswith(embedders.PROVIDER_PREFIX) else None
