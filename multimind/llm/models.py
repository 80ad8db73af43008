from decimal import Decimal
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from multimind.accounts.models import User
from multimind.llm.events import Feature
from multimind.llm.prices import DIGITS, PLACES, Prices
from multimind.llm.servers import JSONMode, LengthParameter, ReasoningEffort
from multimind.models import Record

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

MIN_CONTEXT_TOKENS = 1024
MAX_CONTEXT_TOKENS = 100_000_000
NAME_LENGTH = 200


def validate_base_url(address: str) -> None:
    # Django's URLValidator refuses one-word hosts, which is how containers name each other.
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or " " in address or not address.isprintable():
        raise ValidationError(_("Enter an address that starts with http:// or https://, such as http://host:8080/v1."))
    if parts.username is not None or parts.query or parts.fragment:
        raise ValidationError(_("The address cannot hold a password, “?” or “#”. Put the key in its own field."))


class Provider(Record):
    """A server that speaks OpenAI's protocol."""

    name = models.CharField(_("name"), max_length=100, unique=True, help_text=_("People see this name."))
    base_url = models.CharField(
        _("address"), max_length=500, validators=[validate_base_url], help_text=_("It usually ends in /v1.")
    )
    sealed_key = models.TextField(blank=True, editable=False)
    is_local = models.BooleanField(
        _("local"),
        default=False,
        help_text=_("It runs on machines that you control. Agents set to “local models only” use no other."),
    )
    length_parameter = models.CharField(
        _("length parameter"), max_length=30, choices=LengthParameter, default=LengthParameter.MAX_TOKENS
    )
    json_mode = models.CharField(_("asking for JSON"), max_length=20, choices=JSONMode, default=JSONMode.SCHEMA)
    needs_reasoning_back = models.BooleanField(
        _("needs reasoning back"),
        default=False,
        help_text=_("Send reasoning_content with every earlier reply, even when it is empty."),
    )
    transcription_model = models.CharField(
        _("model for dictation"),
        max_length=NAME_LENGTH,
        blank=True,
        default="",
        db_default="",
        help_text=_("One that answers at /audio/transcriptions, such as whisper-1. Without one, nobody can dictate."),
    )
    speech_model = models.CharField(
        _("model for reading aloud"),
        max_length=NAME_LENGTH,
        blank=True,
        default="",
        db_default="",
        help_text=_("One that answers at /audio/speech, such as tts-1. Without one, each browser uses its own voices."),
    )
    speech_voice = models.CharField(
        _("voice"),
        max_length=NAME_LENGTH,
        blank=True,
        default="alloy",
        db_default="alloy",
        help_text=_("Exactly as the provider spells it."),
    )

    class Meta:
        ordering = ["name"]
        verbose_name = _("provider")
        verbose_name_plural = _("providers")

    def __str__(self) -> str:
        return self.name

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""


class ProviderKey(Record):
    """A person's own key. It is for the address that they gave it for, and follows the provider to no other."""

    user = models.ForeignKey(User, models.DO_NOTHING, related_name="+", db_index=False)
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="own_keys")
    base_url = models.CharField(max_length=500)
    sealed_key = models.TextField()

    class Meta:
        verbose_name = _("person's own key")
        verbose_name_plural = _("people's own keys")
        constraints = [models.UniqueConstraint(fields=["user", "provider"], name="provider_key_once")]

    def __str__(self) -> str:
        return str(self.provider)

    def is_for(self, provider: Provider) -> bool:
        return self.base_url == provider.base_url and not provider.is_local

    @property
    def is_in_use(self) -> bool:
        return self.is_for(self.provider)


def _price(name: "StrOrPromise", help_text: "StrOrPromise" = "") -> "models.DecimalField[Any, Decimal | None]":
    return models.DecimalField(
        name,
        max_digits=DIGITS,
        decimal_places=PLACES,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=help_text,
    )


class ChatModelQuerySet(models.QuerySet["ChatModel"]):
    def offered(self) -> "ChatModelQuerySet":
        return self.filter(enabled=True).select_related("provider")

    def offered_to(self, user: User) -> "ChatModelQuerySet":
        role = user.role
        if role.models is None:
            return self.offered()
        return self.offered().filter(Q(pk__in=role.models) | (Q(is_default=True) if role.default_model else Q()))

    def local(self) -> "ChatModelQuerySet":
        return self.filter(provider__is_local=True, forwarded=False)


class ChatModel(Record):
    """A model that agents can choose."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="chat_models", verbose_name=_("provider"))
    name = models.CharField(_("name"), max_length=NAME_LENGTH, help_text=_("Exactly as the provider spells it."))
    context_tokens = models.PositiveIntegerField(
        _("context window (tokens)"),
        default=32_000,
        validators=[MinValueValidator(MIN_CONTEXT_TOKENS), MaxValueValidator(MAX_CONTEXT_TOKENS)],
        help_text=_("The prompt and the reply together are kept within this."),
    )
    reply_tokens = models.PositiveIntegerField(
        _("longest reply (tokens)"),
        default=4096,
        validators=[MinValueValidator(16)],
        help_text=_("Reasoning counts towards it."),
    )
    temperature = models.FloatField(
        _("temperature"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(2)],
        help_text=_("Leave empty to let the provider choose."),
    )
    reasoning_effort = models.CharField(
        _("thinking"),
        max_length=10,
        choices=ReasoningEffort,
        blank=True,
        default="",
        db_default="",
        help_text=_("Automatic leaves it to the provider, but switches it off in a window of 8,192 tokens or less."),
    )
    supports_tools = models.BooleanField(_("uses tools"), default=True)
    reads_facts = models.BooleanField(
        _("writes facts"),
        default=True,
        db_default=True,
        editable=False,
        help_text=_("It stops when it fails the examples under Test, and starts again when it passes them."),
    )
    sees_pictures = models.BooleanField(_("sees pictures"), default=False)
    forwarded = models.BooleanField(
        _("runs elsewhere"),
        default=False,
        db_default=False,
        help_text=_("A local server passes it on to an outside service, as Ollama does with its cloud models."),
    )
    enabled = models.BooleanField(_("offered"), default=True)
    is_default = models.BooleanField(
        _("default"), default=False, help_text=_("It answers for every agent that has not chosen a model.")
    )
    for_background = models.BooleanField(
        _("for background work"),
        default=False,
        db_default=False,
        help_text=_(
            "It writes titles, summaries, facts and insights in place of each agent's model, so choose a cheap one. "
            "Unless it is local, agents on a local model keep their own."
        ),
    )
    input_price = _price(_("input price"))
    cached_price = _price(_("cached input price"), _("Leave empty if cached tokens cost what other input does."))
    output_price = _price(_("output price"))

    objects = ChatModelQuerySet.as_manager()

    class Meta:
        ordering = ["-is_default", "name", "id"]
        verbose_name = _("model")
        verbose_name_plural = _("models")
        constraints = [
            models.UniqueConstraint(fields=["provider", "name"], name="chat_model_once"),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.provider})"

    @property
    def is_local(self) -> bool:
        return self.provider.is_local and not self.forwarded

    @property
    def prices(self) -> Prices:
        return Prices(self.input_price, self.cached_price, self.output_price)

    def is_allowed_to(self, user: User) -> bool:
        return user.role.allows_model(self.pk, is_default=self.is_default)

    def clean(self) -> None:
        if self.reply_tokens and self.context_tokens and self.reply_tokens > self.context_tokens // 2:
            raise ValidationError({"reply_tokens": _("Leave at least half of the context window for the prompt.")})
        if self.is_default and not self.enabled:
            raise ValidationError({"is_default": _("Only a model that is offered can be the default.")})
        if self.for_background and not self.enabled:
            raise ValidationError({"for_background": _("Only a model that is offered can do background work.")})


class Refusal(models.Model):
    """When a model last answered without something that it was asked for. It names no person."""

    provider = models.TextField()
    model = models.TextField()
    capability = models.CharField(max_length=20, choices=Feature)
    last_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["provider", "model", "capability"]
        constraints = [models.UniqueConstraint(fields=["provider", "model", "capability"], name="refusal_once")]
