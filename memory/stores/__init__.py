from memory.stores import documents  # noqa: F401
