"""What one erasure covers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.db.models import Q, QuerySet

from multimind.accounts.models import User
from multimind.privacy.models import Cause, Level, Source

# The two kinds of item whose ids are ids of sources.
TURN = "turn"
EVENT = "event"
CONVERSATION = "conversation"  # takes the person out of it
EMPTIED = "emptied"  # marks a picked conversation that goes only because its turns are forgotten
KEPT_AGENT = "kept_agent"  # keeps what the agent wrote into itself, although the turns go

NOTHING = Q(pk__in=[])
MAX_REPLIES_ON_RECEIPT = 200


@dataclass(frozen=True)
class Scope:
    """What one erasure covers.

    `items` maps kinds to the ids that the person picked. They are not trusted: stores filter by `user`. With chosen
    items, `agent_id` only tells the receipt where the person acted.
    """

    user: User
    level: Level = Level.ITEMS
    agent_id: UUID | None = None
    items: Mapping[str, Sequence[UUID]] = field(default_factory=dict)
    cause: Cause = Cause.REQUEST

    def picked(self, kind: str) -> Sequence[UUID]:
        return self.items.get(kind, ())

    def everything(self) -> Q:
        """Which of the person's rows go outright, by their `agent_id`."""
        if self.level == Level.ACCOUNT:
            return ~NOTHING
        return Q(agent_id=self.agent_id) if self.level == Level.AGENT else NOTHING

    def all_memory(self) -> Q:
        """Which of the person's rows that count as memory go outright."""
        return ~NOTHING if self.level == Level.MEMORY else self.everything()

    def keeping(self, agent_ids: Iterable[UUID]) -> "Scope":
        """The same scope, less what these agents wrote into their own files and personas."""
        return replace(self, items={**self.items, KEPT_AGENT: list(agent_ids)})

    def keeping_agent(self, keep: bool = True) -> "Scope":
        return self.keeping([self.agent_id]) if keep and self.agent_id else self

    @property
    def deletes_conversations(self) -> bool:
        return bool(self.picked(CONVERSATION)) and not self.picked(EMPTIED)

    @property
    def keeps_copies(self) -> bool:
        """Whether the person's copies stay: they outlast a deleted conversation or agent, but not a forgotten turn."""
        return self.level == Level.AGENT or self.deletes_conversations

    @property
    def erased_turns(self) -> QuerySet[Source]:
        """The turns that go, with their messages."""
        return Source.objects.filter(self.everything() | Q(pk__in=self.picked(TURN)), user=self.user)

    @property
    def forgotten_turns(self) -> QuerySet[Source]:
        """The turns that nothing may be derived from any more: the erased ones, and those that only leave memory."""
        picked = Q(pk__in=[*self.picked(TURN), *self.picked(EVENT)])
        return Source.objects.filter(self.all_memory() | picked, user=self.user)

    def staying_replies(self, replies: QuerySet) -> list[str]:
        """For a receipt, the ids of the newest of these replies that are the person's, and that do not go."""
        staying = replies.filter(user=self.user).exclude(source__in=self.erased_turns).order_by("-created_at")
        return [str(id) for id in staying.values_list("pk", flat=True)[:MAX_REPLIES_ON_RECEIPT]]
