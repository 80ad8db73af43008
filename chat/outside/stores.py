from collections import Counter
from collections.abc import Iterator

from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from chat.outside.models import Connection, OAuthSecret
from chat.outside.receipts import recipients_of_erased
from identities.stores import agents_to_erase
from multimind.accounts.models import User
from multimind.privacy.export import table_file
from multimind.privacy.models import Erasure, Level
from multimind.privacy.registry import ErasableRows, ExportFile, Store, register
from multimind.privacy.scopes import Scope

CONNECTION = "tool_connection"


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
        lists = recipients_of_erased(scope)
        if scope.level == Level.ACCOUNT and "keys" in lists:
            hints = dict(scope.user.api_keys.values_list("name", "hint"))
            lists["keys"] = [f"{hints.get(name, 'mm-')}…" for name in lists["keys"]]
        return lists

    def export(self, user: User) -> Iterator[ExportFile]:
        connections = Connection.objects.filter(user=user)
        yield table_file("tool-servers.jsonl", connections, "agent_id", "enabled", name=F("server__name"))
