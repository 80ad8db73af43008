from django.contrib.admin import apps


class ConsoleConfig(apps.AdminConfig):
    default_site = "multimind.console.site.Console"
