from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from chat.reminders.models import PushSubscription, Reminder
from chat.reminders.push import subscriptions_of
from chat.reminders.services import REMINDER
from multimind.accounts.models import User
from multimind.outbound.models import Disclosure
from multimind.outbound.told import days_told
from multimind.privacy.export import json_lines, table_file
from multimind.privacy.models import Level
from multimind.privacy.registry import ErasableRows, ExportFile, Match, Origin, Store, earliest, register
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic

PUSH_SUBSCRIPTION = "push_subscription"

_EXPORTED = (
    *("id", "conversation_id", "source_id", "reply_ids", "message", "status", "at", "repeat"),
    *("first_day", "time_of_day", "by_mail", "set_in", "arrived_at", "created_at"),
)


@register
class ReminderStore(Store):
    models = (Reminder,)
    kinds = {REMINDER: _("Reminders")}
    searchable = (REMINDER,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        yield ErasableRows(REMINDER, _going(scope), shown_by="message")

    def origins(self, scope: Scope) -> Iterator[Origin]:
        yield from earliest(Reminder.objects.filter(user=scope.user, pk__in=scope.picked(REMINDER)), "source__agent_id")

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        """The days on which a notification showed the words of one of them."""
        days = days_told(scope.user, Disclosure.Kind.PUSH_SERVICE, _going(scope).values("source"))
        return {"notifications": days} if days else {}

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        return topic.matches(REMINDER, Reminder.objects.filter(user=user), "message", agent="source__agent_id")

    def export(self, user: User) -> Iterator[ExportFile]:
        yield table_file("reminders.jsonl", Reminder.objects.filter(user=user), *_EXPORTED)


@register
class PushStore(Store):
    models = (PushSubscription,)
    kinds = {PUSH_SUBSCRIPTION: _("Browsers that get reminders")}

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        if scope.level == Level.ACCOUNT:
            yield ErasableRows(PUSH_SUBSCRIPTION, subscriptions_of(scope.user), shown_by="name")

    def export(self, user: User) -> Iterator[ExportFile]:
        """Without their addresses and keys, which work only from this site."""
        yield json_lines("push-subscriptions.jsonl", subscriptions_of(user).values("name", "with_words", "created_at"))


def _going(scope: Scope) -> QuerySet[Reminder]:
    return Reminder.objects.filter(Q(source__in=scope.erased_turns) | Q(pk__in=scope.picked(REMINDER)), user=scope.user)
