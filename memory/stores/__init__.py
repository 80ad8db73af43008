from memory.stores import documents, events, facts, insights  # noqa: F401
