"""The stores of turns and of accounts. Turns point at people, so their store is registered, and erased, first."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from allauth.account.models import EmailAddress, EmailConfirmation
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount, SocialToken
from allauth.usersessions.models import UserSession
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.utils.translation import gettext_lazy as _

from multimind.accounts.models import ApiKey, CacheEntry, RequestCount, User
from multimind.privacy.export import json_file, json_lines, table_file
from multimind.privacy.models import Choice, DeletionRequest, Erasure, Exclusion, Kept, Level, Source
from multimind.privacy.receipts import Timeline
from multimind.privacy.registry import ErasableRows, ExportFile, Origin, Store, earliest, register
from multimind.privacy.scopes import Scope

EXPORTED_FIELDS = ("id", "username", "email", "date_joined", "last_login", *User.PREFERENCES)


@register
class SourceStore(Store):
    """Turns, the ledger and requests. The last two outlive an account: they hold ids, times and counts, and no text."""

    models = (Source, Erasure, Choice, DeletionRequest)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows("", scope.erased_turns)
        kept = scope.forgotten_turns.exclude(exclusion=Exclusion.MEMORY)
        yield ErasableRows("", kept, blanked={"exclusion": Exclusion.MEMORY})

    def kept(self, scope: Scope) -> Iterator[Kept]:
        if scope.forgotten_turns.exclude(pk__in=scope.erased_turns).exists():
            yield Kept.MESSAGES

    def origins(self, scope: Scope) -> Iterable[Origin]:
        return earliest(scope.forgotten_turns)

    def export(self, user: User) -> Iterator[ExportFile]:
        sources = Source.objects.filter(user=user)
        yield table_file("sources.jsonl", sources, "id", "agent_id", "exclusion", "kept_local", "created_at")
        receipts = Erasure.objects.filter(person_id=user.pk).order_by("created_at")
        yield json_lines("receipts.jsonl", map(Timeline().receipt, receipts.defer("items", "taken").iterator()))
        yield table_file("choices.jsonl", Choice.objects.filter(person_id=user.pk), "name", "arguments", "created_at")
        fields = ("id", "scope", "agent_id", "status", "keep_agent", "by_administrator", "created_at", "due_at")
        yield table_file("deletion-requests.jsonl", DeletionRequest.objects.filter(person_id=user.pk), *fields)


@register
class AccountStore(Store):
    models = (
        User,
        User.groups.through,
        User.user_permissions.through,
        ApiKey,
        Authenticator,
        CacheEntry,
        EmailAddress,
        EmailConfirmation,
        LogEntry,
        RequestCount,
        Session,
        SocialAccount,
        SocialToken,
        UserSession,
    )
    kinds = {"account": _("Account"), "api_key": _("API keys"), "device": _("Signed-in devices")}

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        if scope.level != Level.ACCOUNT:
            return
        person = scope.user.pk
        yield ErasableRows("", Session.objects.filter(pk__in=_sessions_of(person)))
        yield ErasableRows("device", UserSession.objects.filter(user_id=person))
        yield ErasableRows("api_key", ApiKey.objects.filter(user_id=person), shown_by="name")
        yield ErasableRows("", RequestCount.objects.filter(person_id=person))
        yield ErasableRows("", CacheEntry.objects.filter(cache_key__startswith=str(person)))
        # What administrators did to the person stays in the audit log, without the name.
        about = LogEntry.objects.filter(object_id=str(person)).exclude(object_repr="")
        yield ErasableRows("", about, blanked={"object_repr": ""})
        # The other models above cascade from this row.
        yield ErasableRows("account", User.objects.filter(pk=person))

    def export(self, user: User) -> Iterator[ExportFile]:
        lists = {
            "email_addresses": EmailAddress.objects.filter(user=user).values("email", "verified", "primary"),
            "api_keys": user.api_keys.values("name", "agent_id", "scope", "created_at", "last_used_at"),
            "second_factors": Authenticator.objects.filter(user=user).values("type", "created_at", "last_used_at"),
            "connections": SocialAccount.objects.filter(user=user).values("provider", "uid", "date_joined"),
            "devices": UserSession.objects.filter(user=user).values("ip", "user_agent", "created_at"),
        }
        account = {name: getattr(user, name) for name in EXPORTED_FIELDS}
        yield json_file("account.json", account | {name: list(rows) for name, rows in lists.items()})


def _sessions_of(person: UUID) -> list[str]:
    """Reads every session, because one that waits for a second factor names the person and is no device yet."""
    contents = ((session.pk, repr(session.get_decoded())) for session in Session.objects.iterator())
    return [key for key, content in contents if person.hex in content.replace("-", "")]
