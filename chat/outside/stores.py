"""A person's connections, and who outside may have been sent what an erasure takes."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from chat.models import Message
from chat.outside.models import Connection, OAuthSecret
from identities.stores import agents_to_erase
from multimind.accounts.keys import LAST_USE_PRECISION
from multimind.accounts.models import ApiKey, User
from multimind.outbound.models import Disclosure, Purpose
from multimind.outbound.told import since
from multimind.privacy.export import table_file
from multimind.privacy.models import Erasure, Level
from multimind.privacy.registry import ErasableRows, ExportFile, Origin, Store, register, stores
from multimind.privacy.scopes import CONVERSATION, EVENT, TURN, Scope

CONNECTION = "tool_connection"

LISTS = {
    Disclosure.Kind.TOOL_SERVER: "tool_servers",
    Disclosure.Kind.SEARCH_ENGINE: "search_engines",
    Disclosure.Kind.KEY: "keys",
}
# A prompt holds these only in their own conversation, or by recall. Anything else can be in any later prompt.
_OF_A_CONVERSATION = {"", TURN, EVENT, CONVERSATION, "message", "title"}


@register
class OutsideStore(Store):
    """Calls and their results are in the conversations' store, with their turns."""

    models = (Connection, OAuthSecret)
    kinds = {CONNECTION: _("Tool server choices and tokens")}

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        going = scope.everything() | Q(agent_id__in=agents_to_erase(scope).values("pk"))
        yield ErasableRows(CONNECTION, Connection.objects.filter(going, user=scope.user), shown_by="server__name")

    def erase(self, scope: Scope) -> Counter[str]:
        if scope.level == Level.ACCOUNT:
            # Receipts outlast the account, and a key's name is the person's own text.
            for erasure in Erasure.objects.filter(person_id=scope.user.pk, receipt__beyond_reach__has_key="keys"):
                del erasure.receipt["beyond_reach"]["keys"]
                erasure.save(update_fields=["receipt"])
        return super().erase(scope)

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        lists = _recipients_of_erased(scope)
        if scope.level == Level.ACCOUNT and "keys" in lists:
            hints = dict(scope.user.api_keys.values_list("name", "hint"))
            lists["keys"] = [f"{hints.get(name, 'mm-')}…" for name in lists["keys"]]
        return lists

    def export(self, user: User) -> Iterator[ExportFile]:
        connections = Connection.objects.filter(user=user)
        yield table_file("tool-servers.jsonl", connections, "agent_id", "enabled", name=F("server__name"))


def _recipients_of_erased(scope: Scope) -> dict[str, list[str]]:
    """The names for the receipt, in those lists that have any."""
    disclosures = Disclosure.objects.filter(user=scope.user, kind__in=LISTS)
    chatting = ApiKey.objects.filter(user=scope.user, scope="", agent_id__isnull=False, last_used_at__isnull=False)
    if scope.level != Level.ITEMS:
        disclosures, chatting = disclosures.filter(scope.all_memory()), chatting.filter(scope.all_memory())
    elif disclosures.exists() or chatting.exists():
        origins = [origin for store in stores() for origin in store.origins(scope)]
        disclosures = disclosures.filter(_could_have_carried(scope, origins))
        chatting = chatting.filter(since([(id, at - LAST_USE_PRECISION) for id, at in origins], "last_used_at"))
    else:
        return {}
    named = {*disclosures.values_list("kind", "name").distinct()}
    named |= {(Disclosure.Kind.KEY.value, key.name) for key in chatting}
    lists = {title: sorted(name for of, name in named if of == kind) for kind, title in LISTS.items()}
    return {title: names for title, names in lists.items() if names}


def _could_have_carried(scope: Scope, origins: list[Origin]) -> Q:
    """A key was given certain turns. A call's arguments can hold anything that was in its prompt."""
    carried = Q(turns__overlap=scope.forgotten_turns.values("pk"))
    carried |= Q(turns__overlap=_replies_that_saw_turns(scope).values("source")) & ~Q(kind=Disclosure.Kind.KEY)
    holdings = (holding for store in stores() for holding in store.holdings(scope))
    if any(holding.kind not in _OF_A_CONVERSATION and holding.rows.exists() for holding in holdings):
        carried |= since(origins) & ~Q(purpose=Purpose.SEARCH_MEMORY)
    return carried


def _replies_that_saw_turns(scope: Scope) -> QuerySet[Message]:
    """The replies with a tool call in or after a message that said or recalled one of the turns."""
    turns = scope.forgotten_turns.values("pk")
    saw = Message.objects.filter(
        Q(source__in=turns) | Q(recalled__overlap=turns), conversation=OuterRef("conversation")
    )
    called = Message.objects.filter(user=scope.user, tool_calls__server__gt="")
    return called.filter(Exists(saw.filter(position__lte=OuterRef("position"))))
