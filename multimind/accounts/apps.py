from django.apps import AppConfig
from django.core.signals import request_finished
from django.utils.translation import gettext_lazy as _


class AccountsConfig(AppConfig):
    name = "multimind.accounts"
    verbose_name = _("Accounts")

    def ready(self) -> None:
        from multimind.web.middleware import forget_preferences

        request_finished.connect(forget_preferences)
