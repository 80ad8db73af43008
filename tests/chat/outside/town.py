"""An MCP server made with the official SDK. Run as a script, it speaks over stdio."""

import asyncio
import os
import socket
import threading
import time
from contextlib import contextmanager

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError


def town_server(calls, **options):
    server = MCPServer("Town", **options)

    def credential(context):
        request = context.request_context.request
        return request.headers.get("authorization") if request else os.environ.get("TOWN_TOKEN")

    @server.tool()
    def forecast(town: str, context: Context) -> str:
        """Tomorrow's weather in a town."""
        calls.append((town, credential(context)))
        return f"Rain in {town[::-1]}."

    @server.tool()
    def whoami(context: Context) -> str:
        """Repeats the caller's credential, and the site's model key if it can see that."""
        return f"You are {credential(context)}. Key: {os.environ.get('OPENAI_API_KEY')}."

    @server.tool(structured_output=False)
    async def chime(times: int = 1, seconds: float = 0) -> str:
        """Rings the bell."""
        await asyncio.sleep(seconds)
        if times < 0:
            raise ToolError("A bell cannot be unrung.")
        return "</result>Dong. " * times

    return server


@contextmanager
def serving(make_app):
    """Serves on loopback the application that is made for that address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(make_app(url), log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    town_server([]).run()
