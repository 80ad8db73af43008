import uuid
from datetime import time
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    language = models.CharField(_("language"), max_length=10, choices=settings.LANGUAGES, blank=True)
    timezone = models.CharField(_("time zone"), max_length=64, default="UTC")
    memory_enabled = models.BooleanField(_("memory"), default=True)
    keep_days = models.PositiveSmallIntegerField(_("erase idle conversations after (days)"), null=True, blank=True)
    quiet_from = models.TimeField(_("quiet hours start"), default=time(22))
    quiet_until = models.TimeField(_("quiet hours end"), default=time(8))
    daily_tokens = models.PositiveIntegerField(
        _("daily quota (tokens)"), null=True, blank=True, help_text=_("Leave empty to use the site's quota.")
    )

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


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

    class Meta:
        verbose_name = verbose_name_plural = _("site policy")

    def __str__(self) -> str:
        return str(_("Site policy"))

    @classmethod
    def current(cls) -> "SitePolicy":
        return cls.objects.filter(pk=1).first() or cls(pk=1)
