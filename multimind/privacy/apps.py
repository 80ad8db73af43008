from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules
from django.utils.translation import gettext_lazy as _


class PrivacyConfig(AppConfig):
    name = "multimind.privacy"
    verbose_name = _("Privacy")

    def ready(self) -> None:
        autodiscover_modules("stores")
