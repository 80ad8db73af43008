from typing import Any

from django import template

from chat.models import ChatRole
from chat.rendering import markdown
from chat.rendering.spoken import spoken_parts
from chat.sharing import links
from multimind.accounts.models import User

OPENING_CHARACTERS = 1000

register = template.Library()


@register.inclusion_tag("chat/sharing/_links.html")
def shared_links(user: User) -> dict[str, Any]:
    """For the page "Who was told", which a lower layer serves."""
    return {"shares": links.shares_of(user), "allows_public": links.allows_public(user)}


@register.filter
def opening(content: str, role: str) -> str:
    """How a message begins, for a list: a reply without its Markdown, and the person's words as they typed them."""
    if role == ChatRole.USER:
        return content
    return " ".join(spoken_parts(markdown.render(content[:OPENING_CHARACTERS]))) or content.strip("`")
