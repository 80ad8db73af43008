import secrets
import uuid
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import ClassVar
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.contrib.auth.models import AbstractUser, UserManager
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils.timezone import localdate, localtime, now
from django.utils.translation import gettext_lazy as _

from multimind.accounts.roles import MEMBER_ID, Role
from multimind.models import Record

INVITATION_LIFETIME = timedelta(days=14)


@cache
def time_zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime", "Factory"})


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError(_("Unknown time zone. Use a name such as Asia/Shanghai."))


class PeopleManager(UserManager["User"]):
    """Reads each person with their role, which almost every request asks about."""

    use_in_migrations = False

    def get_queryset(self) -> models.QuerySet["User"]:
        return super().get_queryset().select_related("role")


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    language = models.CharField(_("language"), max_length=10, choices=settings.LANGUAGES, blank=True)
    timezone = models.CharField(_("time zone"), max_length=64, default="UTC", validators=[validate_time_zone])
    memory_enabled = models.BooleanField(_("memory"), default=True)
    suggests_loans = models.BooleanField(_("Suggest loans"), default=True, db_default=True)
    stand_ins = models.BooleanField(_("hide who I am from outside providers"), default=True, db_default=True)
    keep_days = models.PositiveSmallIntegerField(
        _("erase idle conversations after (days)"), null=True, blank=True, validators=[MinValueValidator(1)]
    )
    quiet_from = models.TimeField(_("quiet hours start"), default=time(22))
    quiet_until = models.TimeField(_("quiet hours end"), default=time(8))
    daily_tokens = models.PositiveIntegerField(
        _("daily quota (tokens)"), null=True, blank=True, help_text=_("Leave empty to use the site's quota.")
    )
    locked = models.BooleanField(_("locked until erasure"), default=False)
    role = models.ForeignKey(
        Role, models.PROTECT, default=MEMBER_ID, db_default=MEMBER_ID, related_name="people", verbose_name=_("role")
    )

    objects: ClassVar[PeopleManager] = PeopleManager()

    # What the person chooses for themselves. The API, the export and its import have them all.
    PREFERENCES = (
        "language",
        "timezone",
        "memory_enabled",
        "suggests_loans",
        "stand_ins",
        "keep_days",
        "quiet_from",
        "quiet_until",
    )

    class Meta:
        verbose_name = _("person")
        verbose_name_plural = _("people")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def today(self) -> date:
        return localdate(timezone=self.zone)


class SitePolicy(models.Model):
    """The one row of choices that administrators make for the whole site."""

    class SignUp(models.TextChoices):
        INVITATION = "invitation", _("By invitation")
        OPEN = "open", _("Anyone may sign up")
        CLOSED = "closed", _("Closed")

    sign_up = models.CharField(_("sign-up"), max_length=10, choices=SignUp, default=SignUp.INVITATION)
    daily_tokens = models.PositiveIntegerField(
        _("daily quota per person (tokens)"), null=True, blank=True, help_text=_("Leave empty for no quota.")
    )
    grace_days = models.PositiveSmallIntegerField(
        _("grace period (days)"),
        default=0,
        help_text=_("How long an account stays locked, and its owner can cancel, before it is erased."),
    )
    capabilities_enabled = models.BooleanField(
        _("capabilities"), default=False, help_text=_("Let agents run their own Python code in a sandbox.")
    )
    public_links = models.BooleanField(
        _("public links"),
        default=False,
        db_default=False,
        help_text=_(
            "Let people share messages with readers who have no account. While this is off, every link needs a sign-in."
        ),
    )

    class Meta:
        verbose_name = verbose_name_plural = _("site policy")

    def __str__(self) -> str:
        return str(_("Site policy"))

    @classmethod
    def current(cls) -> "SitePolicy":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class ApiKey(Record):
    """A key to the API, of which only a digest is kept. `hint` is its start, by which its owner recognises it.

    Without a scope it reaches the whole API or, if it names an agent, only `/v1`. With one it reaches only `/mcp`.
    """

    class Scope(models.TextChoices):
        MEMORY_READ = "memory_read", _("Only read")
        MEMORY_WRITE = "memory_write", _("Read, and save new memories")

    user = models.ForeignKey(User, models.CASCADE, related_name="api_keys")
    name = models.CharField(_("name"), max_length=100)
    hint = models.CharField(max_length=10, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    agent_id = models.UUIDField(null=True, blank=True)
    scope = models.CharField(max_length=20, choices=Scope, blank=True, default="", db_default="")
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["-created_at"]


def new_token() -> str:
    return secrets.token_urlsafe(24)


def default_expiry() -> datetime:
    return now() + INVITATION_LIFETIME


def validate_future(moment: datetime) -> None:
    if moment <= now():
        raise ValidationError(_("This time has already passed. Choose a later one."))


class Invitation(Record):
    """A link that lets people sign up. It is deleted with its last use."""

    label = models.CharField(
        _("label"),
        max_length=100,
        blank=True,
        db_default="",
        default="",
        help_text=_("Whom it is for, such as “Book club”. Only administrators see it."),
    )
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    uses_left = models.PositiveSmallIntegerField(
        _("how many people may use it"), default=1, validators=[MinValueValidator(1)]
    )
    expires_at = models.DateTimeField(_("expires"), default=default_expiry, validators=[validate_future])
    role = models.ForeignKey(
        Role, models.PROTECT, default=MEMBER_ID, db_default=MEMBER_ID, related_name="+", verbose_name=_("role")
    )
    for_first_administrator = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return self.label or f"{localtime(self.created_at):%Y-%m-%d %H:%M}"

    @property
    def path(self) -> str:
        return reverse("accounts:join", args=[self.token])


class OpenIDProvider(Record):
    name = models.CharField(_("name"), max_length=40, help_text=_("Shown on the sign-in button."))
    slug = models.SlugField(_("short name"), unique=True, help_text=_("Part of the redirect address."))
    issuer = models.URLField(_("issuer"), help_text=_("The address that comes before /.well-known/."))
    client_id = models.CharField(_("client ID"), max_length=191)
    sealed_secret = models.TextField(editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name = _("OpenID Connect provider")
        verbose_name_plural = _("OpenID Connect providers")

    def __str__(self) -> str:
        return self.name

    @property
    def callback_path(self) -> str:
        return reverse("openid_connect_callback", kwargs={"provider_id": self.slug})


class RequestCount(models.Model):
    """A person's API requests in the current minute. The table is unlogged, so counting never waits for the disk."""

    person_id = models.UUIDField(primary_key=True)
    minute = models.BigIntegerField()
    count = models.IntegerField()


class CacheEntry(models.Model):
    """The table behind Django's database cache, which holds the sign-in limits.

    As a model, it comes with the migration and can be erased from.
    """

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
