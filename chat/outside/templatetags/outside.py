import json

from django import template

from chat.outside.programs.reads import last_reads
from chat.outside.web.searching import engine_for

register = template.Library()
register.simple_tag(last_reads)
register.simple_tag(engine_for)


@register.simple_tag
def mcp_configuration(url: str, secret: str) -> str:
    """What editors and desktop assistants take in their settings."""
    server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {secret}"}}
    return json.dumps({"mcpServers": {"multimind": server}}, indent=2)
