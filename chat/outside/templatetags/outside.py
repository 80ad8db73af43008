import json

from django import template

from chat.outside.reads import last_reads
from chat.outside.web import engine_for

register = template.Library()
register.simple_tag(last_reads)
register.simple_tag(engine_for)


@register.simple_tag
def mcp_configurations(url: str, secret: str) -> dict[str, str]:
    """What each common program takes in its settings, by its name and the file's."""
    server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {secret}"}}
    # Claude Desktop's file can only start commands, and on Windows it splits an argument at its spaces.
    arguments = ["-y", "mcp-remote", url, "--header", "Authorization:${AUTH_HEADER}"]
    bridge = {
        "command": "npx",
        "args": arguments + ["--allow-http"] * url.startswith("http:"),
        "env": {"AUTH_HEADER": f"Bearer {secret}"},
    }
    settings = {
        "Claude Code (.mcp.json), Cursor (mcp.json)": {"mcpServers": {"multimind": server}},
        "Claude Desktop (claude_desktop_config.json)": {"mcpServers": {"multimind": bridge}},
        "VS Code (mcp.json)": {"servers": {"multimind": server}},
    }
    return {program: json.dumps(content, indent=2) for program, content in settings.items()}
