from importlib import import_module

from django.contrib.admin import apps


class ConsoleConfig(apps.AdminConfig):
    default_site = "multimind.console.site.Console"

    def ready(self) -> None:
        super().ready()
        import_module("multimind.console.admin")
