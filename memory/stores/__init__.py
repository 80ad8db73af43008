from memory.stores import documents, events, insights  # noqa: F401
