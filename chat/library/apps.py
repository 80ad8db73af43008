from importlib import import_module

from django.apps import AppConfig


class LibraryConfig(AppConfig):
    name = "chat.library"

    def ready(self) -> None:
        import_module("chat.library.embedding")
