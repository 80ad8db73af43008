"""`/mcp`, where a person's other programs use one agent's memory."""
