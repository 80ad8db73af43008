from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LLMConfig(AppConfig):
    name = "multimind.llm"
    verbose_name = _("Models and providers")
