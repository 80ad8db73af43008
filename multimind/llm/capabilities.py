"""What a server can refuse, and a reply can do without."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Feature(models.TextChoices):
    """Something that a server can refuse. Each label is a sentence for the person whose reply went without it."""

    TOOLS = "tools", _("The model's server refused tools, so this reply could not save or look up anything.")
    SOME_TOOLS = "some_tools", _("The model's server refused one of the tools, so this reply was written without it.")
    REASONING = "reasoning", _("The model could not think as much as usual, or as asked, for this reply.")
    JSON = "json", _("The model's server refused the JSON format, so this reply may not follow it.")
    SAMPLING = "sampling", _("The model's server refused a setting such as the temperature, so it was left out.")
