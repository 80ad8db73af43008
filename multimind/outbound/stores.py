from collections.abc import Iterable, Iterator

from django.db.models import F, Q, Sum
from django.utils.translation import gettext_lazy as _

from multimind.accounts.models import User
from multimind.llm.models import ProviderKey
from multimind.outbound.models import KEY_READS, Disclosure, HiddenWord
from multimind.outbound.standins.words import HIDDEN_WORD
from multimind.outbound.told import providers_told, since_the_day
from multimind.outbound.usage import COUNTS, DAY
from multimind.privacy.export import json_lines, table_file
from multimind.privacy.models import Level
from multimind.privacy.registry import ErasableRows, ExportFile, Match, Store, register, stores
from multimind.privacy.scopes import Scope
from multimind.privacy.topics import Topic


@register
class Disclosures(Store):
    models = (Disclosure,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        going = Disclosure.objects.filter(scope.everything(), user=scope.user)
        if scope.level == Level.AGENT:
            # The counts stay, without the agent, or erasing would be a way round the quota and the budget.
            yield ErasableRows("", going.to_providers(), blanked={"agent_id": None, "turns": []})
        yield ErasableRows("", going)

    def export(self, user: User) -> Iterator[ExportFile]:
        own = Disclosure.objects.filter(user=user)
        days = own.to_providers().values("agent_id", "model", "own_key", day=DAY, provider=F("name")).order_by("day")
        sums = days.annotate(*(Sum(count) for count in COUNTS)).iterator()
        yield json_lines(
            "usage.jsonl", ({name.removesuffix("__sum"): value for name, value in row.items()} for row in sums)
        )
        others = own.exclude(kind=Disclosure.Kind.PROVIDER).order_by("created_at")
        rows = others.values("id", "agent_id", "kind", "name", "turns", "created_at", read=F("purpose")).iterator()
        yield json_lines("told.jsonl", (row if row["read"] in KEY_READS else row | {"read": ""} for row in rows))

    def beyond_reach(self, scope: Scope) -> dict[str, list[str]]:
        """The providers that may have been sent it. Anything stored can be in any later prompt of its agent."""
        origins = (origin for store in stores() for origin in store.origins(scope))
        calls = since_the_day(origins) if scope.level == Level.ITEMS else scope.all_memory()
        return {"providers": providers_told(calls & Q(user=scope.user))}


@register
class OwnKeys(Store):
    models = (ProviderKey,)
    kinds = {"provider_key": _("Keys for providers")}

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        if scope.level == Level.ACCOUNT:
            yield ErasableRows("provider_key", ProviderKey.objects.filter(user=scope.user))

    def export(self, user: User) -> Iterable[ExportFile]:
        """Nothing: an export is passed around, and a key spends money."""
        return ()


@register
class HiddenWords(Store):
    models = (HiddenWord,)
    kinds = {HIDDEN_WORD: _("Hidden words")}
    searchable = (HIDDEN_WORD,)

    def holdings(self, scope: Scope) -> Iterator[ErasableRows]:
        going = Q(source__in=scope.forgotten_turns) | Q(pk__in=scope.picked(HIDDEN_WORD))
        own = HiddenWord.objects.filter(user=scope.user)
        yield ErasableRows(HIDDEN_WORD, own if scope.level == Level.ACCOUNT else own.filter(going), shown_by="text")

    def search(self, user: User, topic: Topic) -> Iterator[Match]:
        """A learnt name is not offered: the turn that holds it is, and takes it along."""
        return topic.matches(HIDDEN_WORD, HiddenWord.objects.filter(user=user, source=None), "text", agent=None)

    def export(self, user: User) -> Iterator[ExportFile]:
        rows = HiddenWord.objects.filter(user=user)
        yield table_file("hidden-words.jsonl", rows, "id", "text", "hidden", "source_id", "created_at")
