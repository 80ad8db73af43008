"""One run of the insight job: it reads new turns by theme, and sets what it finds beside the standing insights."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from identities.agents.choices import agent_settings_of
from memory.embedding import embed_texts, embedder_for
from memory.insights import questions, upkeep
from memory.insights.questions import ProposedInsight
from memory.learning import asking
from memory.learning.asking import Asker, Stopped
from memory.learning.withheld import Withheld, rest_of, with_withheld
from memory.models import MAX_INSIGHTS, Confidence, Event, EventIndex, Evidence, Insight
from multimind.database.locks import writing
from multimind.llm.embedders import EmbedderError
from multimind.llm.embedders.base import unit
from multimind.llm.errors import ModelError
from multimind.outbound.models import Purpose
from multimind.privacy.models import Exclusion
from multimind.text import count_tokens, cut_to_tokens

STATEMENT_TOKENS = 400
THEME_TOKENS = 6000
TURNS_TO_REREAD = 20

# These bound what one run costs, however much is new.
NEWEST_TURNS = 60
OLDER_TURNS = 40
MAX_THEMES = 4

TURNS_PER_THEME = 12
OPENING = 400  # the characters of each turn that decide its theme
ROUNDS = 10


@dataclass(frozen=True)
class ThemeReading:
    """What the model made of one theme."""

    theme: list[UUID]
    shown: dict[UUID, str]  # what was said in each turn that there was room for
    proposals: list[ProposedInsight]


# For a proposal's text, the lineages that it repeats (True) or contradicts (False).
Verdicts = dict[str, dict[UUID, bool]]


def insights_analyse(index: EventIndex, *, requested: bool) -> None:
    """Reads the turns that are new. If the person asked and none is, it reads the latest ones again.

    Turns that are kept local are read apart, since an insight belongs to every turn that was shown for it.
    """
    started = timezone.now()
    local_waits = _local_turns_wait(index)
    readable = [
        _usable(index).exclude(Event.KEPT_LOCAL),
        *([] if local_waits else [_usable(index).filter(Event.KEPT_LOCAL)]),
    ]
    groups = [_sample(events.filter(analysed=False)) for events in readable]
    if requested and not any(groups):
        groups = [
            list(events.order_by("-created_at").values_list("pk", flat=True)[:TURNS_TO_REREAD]) for events in readable
        ]
    readings: list[ThemeReading] = []
    verdicts: Verdicts = {}
    outcome: str = EventIndex.Outcome.DONE
    try:
        for theme in (theme for chosen in groups for theme in _themes(index, chosen)):
            if reading := _read(index, theme):
                readings.append(reading)
            else:
                outcome = EventIndex.Outcome.UNREADABLE
        verdicts = _compare(index, _intact(index, readings))
    except Stopped as stop:
        # Without verdicts, a new insight could end up standing beside one that it contradicts.
        readings, outcome = [], stop.outcome
    if outcome:
        _save(index, readings, verdicts, outcome, started, local_waits)


def _usable(index: EventIndex) -> QuerySet[Event]:
    return Event.objects.filter(index=index, hidden=False, source__exclusion=Exclusion.NONE).exclude(said="")


def _local_turns_wait(index: EventIndex) -> bool:
    """Whether the turns that are kept local have no model, while there are others to read."""
    try:
        asking.route(index.user, index.agent, Purpose.INSIGHTS, _usable(index).filter(Event.KEPT_LOCAL)[:1])
    except ModelError:
        return _usable(index).exclude(Event.KEPT_LOCAL).exists()
    return False


def _intact(index: EventIndex, readings: list[ThemeReading]) -> list[ThemeReading]:
    shown = [id for reading in readings for id in reading.shown]
    present = dict(_usable(index).filter(pk__in=shown).values_list("pk", "said"))
    return [reading for reading in readings if reading.shown.items() <= present.items()]


def _standing(index: EventIndex) -> QuerySet[Insight]:
    return Insight.objects.of(index.user, index.agent).current()


def _read(index: EventIndex, theme: list[UUID]) -> ThemeReading | None:
    events = list(with_withheld(_usable(index)).filter(pk__in=theme).order_by("-created_at", "-slot").only("said"))
    asker = Asker.about(index, events)
    room = asker.room(THEME_TOKENS)
    shown: dict[UUID, str] = {}
    statements = []
    for event in events:
        statement = cut_to_tokens(rest_of(event.said, Withheld.of(event).private(), " … "), STATEMENT_TOKENS)
        if not any(map(str.isalnum, statement)) and statement != event.said:
            continue  # all of it is withheld
        room -= count_tokens(f'00. "{statement}"\n')
        if room < 0 and shown:
            break
        shown[event.pk] = event.said
        statements.append(statement)
    if not shown:
        return ThemeReading(theme, {}, [])
    proposals = questions.read_proposals(asker.ask(questions.describe(statements, index.user.language)))
    return None if proposals is None else ThemeReading(theme, shown, proposals)


def _compare(index: EventIndex, readings: list[ThemeReading]) -> Verdicts:
    """Asks the model how new insights relate to old ones."""
    new = [proposal.text for reading in readings for proposal in reading.proposals]
    verdicts: Verdicts = {}
    asker = Asker.about(index, (Event(pk=id) for reading in readings for id in reading.shown)) if new else None
    if asker and (old := asker.may_see(_standing(index))):
        for pair in asker.compare(questions.COMPARE, old, new):
            verdicts.setdefault(new[pair.new], {})[old[pair.old].lineage] = pair.repeats
    return verdicts


def _save(
    index: EventIndex,
    readings: list[ThemeReading],
    verdicts: Verdicts,
    outcome: str,
    started: datetime,
    local_waits: bool,
) -> None:
    with writing(index.user_id):
        if not asking.lock_if_allowed(index):
            return
        intact = _intact(index, readings)
        for reading in intact:
            for proposal in reading.proposals:
                _adopt(index, proposal, list(reading.shown), verdicts.get(proposal.text, {}))
        surplus = list(_standing(index)[MAX_INSIGHTS:])
        Insight.objects.filter(pk__in=[insight.pk for insight in surplus], created_at__gte=started).delete()
        upkeep.retire(surplus)

        done = Event.objects.filter(index=index, analysed=False, archived_at__lte=started)
        if local_waits:
            done = done.exclude(Event.KEPT_LOCAL)
        if outcome != EventIndex.Outcome.DONE or intact != readings:
            done = done.filter(pk__in=[id for reading in intact for id in reading.theme])
        done.update(analysed=True)
        EventIndex.objects.filter(pk=index.pk).update(outcome=outcome, analysed_at=timezone.now())
        if intact != readings:
            upkeep.analysis_start(index)


def _adopt(index: EventIndex, proposal: ProposedInsight, shown: list[UUID], verdict: dict[UUID, bool]) -> None:
    """Adds an insight in place of those that it repeats or contradicts, unless the person has pinned one of them."""
    standing = list(_standing(index).select_for_update())
    repeated = [old for old in standing if verdict.get(old.lineage) or old.text.casefold() == proposal.text.casefold()]
    displaced = repeated + [old for old in standing if old.lineage in verdict]
    if any(old.pinned for old in displaced):
        return
    upkeep.retire(displaced)
    insight = Insight.objects.create(
        user_id=index.user_id,
        agent_id=index.agent_id,
        text=proposal.text,
        confidence=min([proposal.confidence, *(old.confidence for old in repeated)], key=Confidence.values.index),
        lineage=repeated[0].lineage if repeated else uuid4(),
    )
    Evidence.objects.bulk_create(
        Evidence(insight=insight, source_id=id, cited=place in proposal.cited) for place, id in enumerate(shown)
    )


def _sample(events: QuerySet[Event]) -> list[UUID]:
    """The newest events, newest first, and a random few of the rest."""
    newest = list(events.order_by("-created_at", "-slot").values_list("pk", flat=True)[:NEWEST_TURNS])
    return newest + list(events.exclude(pk__in=newest).order_by("?").values_list("pk", flat=True)[:OLDER_TURNS])


def _themes(index: EventIndex, event_ids: list[UUID]) -> list[list[UUID]]:
    """Groups turns by theme. Few turns make one theme, and so do any number when there is no embedder to be had."""
    said = dict(Event.objects.filter(pk__in=event_ids).order_by("slot").values_list("pk", "said"))
    count = min(len(said) // TURNS_PER_THEME, MAX_THEMES)
    labels = [0] * len(said)
    may_embed = count > 1 and agent_settings_of(index.user, index.agent).remembers
    if may_embed and (embedder := embedder_for(index.user, index.agent, {Event(pk=id) for id in event_ids})):
        with suppress(EmbedderError):
            openings = [text[:OPENING] for text in said.values()]
            vectors = embed_texts(embedder, openings)
            labels = _cluster(np.array([vectors[opening] for opening in openings]), count)
    groups = defaultdict(list)
    for id, label in zip(said, labels, strict=True):
        groups[label].append(id)
    return list(groups.values())


def _cluster(vectors: np.ndarray, count: int) -> list[int]:
    """K-means by cosine, starting from vectors that lie far apart."""
    centres = vectors[:1]
    while len(centres) < count:
        centres = np.vstack([centres, vectors[(vectors @ centres.T).max(axis=1).argmin()]])
    for _round in range(ROUNDS):
        labels = (vectors @ centres.T).argmax(axis=1)
        centres = unit(np.array([vectors[labels == label].mean(axis=0) for label in np.unique(labels)]))
    return labels.tolist()
