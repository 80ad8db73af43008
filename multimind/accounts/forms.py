from typing import Any

from allauth.core import context
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import SECRET_SESSION_KEY, get_totp_secret
from django import forms
from django.conf import settings
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from multimind.accounts.keys import usable_agents
from multimind.accounts.models import ApiKey, User, time_zones


def time_zone_choices() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(time_zones())]


class PreferencesForm(forms.ModelForm):
    language = forms.ChoiceField(label=_("Language"), choices=settings.LANGUAGES)
    timezone = forms.ChoiceField(
        label=_("Time zone"), choices=time_zone_choices, help_text=_("For the times that you and your agents see.")
    )

    SWITCHES = {"memory_enabled", "suggests_loans"}

    class Meta:
        model = User
        fields = ["language", "timezone", "memory_enabled", "suggests_loans", "quiet_from", "quiet_until"]
        labels = {"memory_enabled": _("Let agents remember")}
        help_texts = {
            "memory_enabled": _("While this is off, agents neither store nor use memories. What they have is kept."),
            "suggests_loans": _("Tells you when another of your agents knows something that may matter in a chat."),
        }
        widgets = {name: forms.TimeInput({"type": "time"}, "%H:%M") for name in ("quiet_from", "quiet_until")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["language"] = self.instance.language or get_language()
        for name in self.SWITCHES:
            self.fields[name].show_hidden_initial = True

    @property
    def changes(self) -> dict[str, Any]:
        """Leaves out a switch that was not touched: a page left open must not set it back."""
        untouched = self.SWITCHES - set(self.changed_data)
        return {name: value for name, value in self.cleaned_data.items() if name not in untouched}


class ExpiryForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["keep_days"]
        help_texts = {
            "keep_days": _(
                "They go for good, with the memories made from them. Pinned ones stay, and agents keep their names "
                "and files. Leave empty to keep everything."
            ),
        }


class SecondFactorForm(ActivateTOTPForm):
    """Keeps its secret over a reload. A phone may reload the page while the person is in their authenticator app."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        shown = get_totp_secret()
        super().__init__(*args, **kwargs)
        self.secret = context.request.session[SECRET_SESSION_KEY] = shown


class ApiKeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("Where you will use it, such as “Laptop”."))
    agent_id = forms.TypedChoiceField(label=_("Access"), required=False, empty_value=None)

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        own = user.agents.order_by("name").values_list("id", "name")
        agents = [(id, _("Only chat with %(agent)s") % {"agent": name}) for id, name in own]
        self.fields["agent_id"].choices = [("", _("Everything that you can do")), *agents]  # type: ignore[attr-defined]


class MemoryKeyForm(forms.Form):
    name = forms.CharField(label=_("Program"), max_length=100, help_text=_("What it saves is labelled with this."))
    agent_id = forms.ChoiceField(label=_("Agent"))
    scope = forms.ChoiceField(label=_("It may"), choices=ApiKey.Scope.choices)

    def __init__(self, data: Any = None, *, user: User, initial: Any = None) -> None:
        super().__init__(data, auto_id="memory_%s", initial=initial)
        self.agents = dict(usable_agents(user).order_by("name").values_list("id", "name"))
        self.fields["agent_id"].choices = self.agents  # type: ignore[attr-defined]
