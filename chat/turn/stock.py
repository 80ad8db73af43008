"""Which stores hold anything for a turn, so that an empty one costs no statement. `TurnContext.may_have` reads it."""

from django.db.models import Exists, OuterRef

from chat.canvases.models import Canvas
from chat.conversations.context import MEMBERSHIPS
from chat.library.models import Document
from chat.outside.models import Connection
from memory.models import Fact, Insight

_USER, _AGENT = OuterRef("user"), OuterRef("conversation__agent")

# Each may find more than the turn is allowed to read, but never less.
WITH_STOCK = MEMBERSHIPS.annotate(
    has_facts=Exists(Fact.objects.filter(user=_USER)),
    has_other_agents_facts=Exists(Fact.objects.filter(user=_USER).exclude(agent=_AGENT)),
    has_insights=Exists(Insight.objects.filter(user=_USER, agent=_AGENT)),
    has_canvases=Exists(Canvas.objects.filter(user=_USER, agent=_AGENT)),
    has_documents=Exists(Document.objects.filter(agent=_AGENT)),
    has_tool_servers=Exists(Connection.objects.filter(user=_USER, agent=_AGENT)),
)
