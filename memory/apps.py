from importlib import import_module

from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        import_module("memory.events.embedding")
        import_module("memory.facts.nearness")
        import_module("memory.facts.questions")
