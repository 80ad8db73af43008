"""MCP servers whose tools agents call. Only `client` and `oauth` import the SDK, and they are loaded on first use."""
