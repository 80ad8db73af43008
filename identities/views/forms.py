from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.core.files.base import ContentFile
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from identities.agents.avatars import avatar_draw
from identities.agents.choices import CHOICES
from identities.agents.services import TEXTS
from identities.models import Agent, AgentSettings
from multimind.accounts.models import User
from multimind.llm.models import ChatModel
from multimind.text import storable


class AgentForm(forms.ModelForm):
    prompt = forms.CharField(
        label=_("Instructions"), required=False, strip=False, widget=forms.Textarea(attrs={"rows": 8})
    )
    model = forms.ModelChoiceField(
        ChatModel.objects.none(), label=_("Model"), required=False, empty_label=_("The site's default")
    )
    picture = forms.FileField(
        label=_("Picture"),
        required=False,
        help_text=_("It takes the place of the emoji."),
        widget=forms.FileInput(attrs={"accept": "image/png,image/jpeg,image/webp,image/gif,.avif,.heic,.heif"}),
    )
    remove_picture = forms.BooleanField(label=_("Remove the picture"), required=False)

    class Meta:
        model = Agent
        fields = ["name", "emoji", "description", "greeting", "model"]
        help_texts = {
            "description": _("One line, shown in the list of agents."),
            "greeting": _("Its first words in a new conversation."),
        }
        widgets = {"greeting": forms.Textarea(attrs={"rows": 2})}

    DETAILS = (*Meta.fields, "prompt")

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user
        self.fields["model"].queryset = ChatModel.objects.offered_to(user)  # type: ignore[attr-defined]
        # An agent can rename itself or edit its instructions while this form is open. Only what was typed is saved.
        for name in self.DETAILS:
            self.fields[name].show_hidden_initial = True

    def clean_picture(self) -> bytes | None:
        """The PNG to store, from the upload or else from the picture that an earlier try chose."""
        upload = self.cleaned_data["picture"]
        with suppress(ValueError):
            if not upload and (kept := b64decode(self.data.get("kept_picture", ""))):
                upload = ContentFile(kept, "picture.png")
        return avatar_draw(self.user, upload) if upload else None

    @property
    def kept_picture(self) -> str:
        """The chosen picture in base64. A page cannot fill a file field, so a form that comes back carries this."""
        return b64encode(self.cleaned_data.get("picture") or b"").decode() if self.is_bound else ""

    def clean_greeting(self) -> str:
        return storable(self.cleaned_data["greeting"])

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.DETAILS if name in self.changed_data}

    @property
    def seen(self) -> dict[str, str]:
        """What the page showed, of the texts that were changed on it."""
        shown = {name: self.data.get(self[name].html_initial_name) for name in TEXTS if name in self.changed_data}
        return {name: text for name, text in shown.items() if text is not None}

    def caught_up(self, newer: dict[str, str]) -> "AgentForm":
        """The same input, as if typed over these newer texts."""
        data = QueryDict(mutable=True)
        data.update(self.data)
        for name, text in newer.items():
            data[self[name].html_initial_name] = text
        data["kept_picture"] = self.kept_picture
        return AgentForm(data, user=self.user, initial=self.initial)


class ChoicesForm(forms.ModelForm):
    class Meta:
        model = AgentSettings
        fields = CHOICES
        help_texts = {
            "memory_enabled": _("When off, it stores and recalls nothing. What it already remembers is kept."),
            "learns_profile": _("Each change shows in the chat, where you can undo it."),
            "local_only": _("What you say to it never goes to an outside provider."),
            "stand_ins": _("Names, numbers and addresses are replaced by stand-ins. It can miss."),
            "heartbeat_enabled": _("It reviews HEARTBEAT.md now and then, and writes if it has something to say."),
        }


def posted_number(data: QueryDict, name: str) -> int:
    """A version's number, which a page sends back as it was given."""
    try:
        return forms.IntegerField(min_value=0).clean(data.get(name))
    except ValidationError:
        raise BadRequest from None
