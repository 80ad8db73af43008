"""Where the site sends text, for the page that explains it."""

from contextlib import suppress

from django import template
from django.conf import settings

from multimind.llm import embedders, targets
from multimind.llm.errors import ModelError
from multimind.llm.remote_embeddings import embedding_target
from multimind.llm.servers import Server

register = template.Library()
register.simple_tag(targets.providers_in_use)


@register.simple_tag
def embedding_server() -> Server | None:
    """The server that is sent memory to index. None when that is done on this machine, or not at all."""
    if settings.EMBEDDING_MODEL.startswith(embedders.PROVIDER_PREFIX):
        with suppress(ModelError):
            return embedding_target()
    return None
