from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class OutsideConfig(AppConfig):
    name = "chat.outside"
    verbose_name = _("Outside tools")
