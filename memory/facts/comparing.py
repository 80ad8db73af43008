"""Setting new facts beside the standing ones. A verdict hides a fact, so the words must bear it out."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest

from memory.facts import nearness, questions
from memory.index.terms import telling_terms
from memory.learning.asking import Asker
from memory.models import Fact, FactReader, Subject
from multimind.text import count_tokens

MAX_COMPARED = 30
LIKE_A_REPEAT = 0.5  # the share of the new wording's terms that the old one must have
LIST_ITEMS = 3
WEIGHTY = 0.5  # how near a fact of health, or a sensitive one, must be: one chance word must not lose it
# Here a new fact can outdate one that it does not resemble, as "was made redundant" does a post.
BROAD = (Subject.WORK, Subject.HOME, Subject.OTHER)

_ITEM = re.compile(r",\s+(?:and\s+)?|\s+and\s+|[、和]")


@dataclass
class ComparedFact:
    """An unsaved fact, with the standing ones that it repeats or contradicts."""

    fact: Fact
    repeated: list[Fact] = field(default_factory=list)
    contradicted: list[Fact] = field(default_factory=list)


def compare(reader: FactReader, asker: Asker, new: list[Fact], standing: list[Fact], room: int) -> list[ComparedFact]:
    compared = [ComparedFact(fact) for fact in new]
    rivals = [_rivals(reader, fact, standing, local_only=asker.target.is_local) for fact in new]
    best = list(dict.fromkeys(fact for rank in zip_longest(*rivals) for fact in rank if fact))[:MAX_COMPARED]
    old = [fact for fact in standing if fact in best]
    while len(old) > 1 and sum(count_tokens(fact.text) + 5 for fact in old + new) > room:
        old.pop()
    for pair in asker.compare(questions.COMPARE, old, [fact.text for fact in new]) if old else ():
        each, rival = compared[pair.new], old[pair.old]
        if rival not in rivals[pair.new]:
            continue
        if pair.repeats and _is_alike(each.fact, rival):
            each.repeated.append(rival)
        elif not (pair.repeats or _amends(each.fact, rival)):
            each.contradicted.append(rival)
    return compared


def _rivals(reader: FactReader, new: Fact, standing: list[Fact], *, local_only: bool) -> list[Fact]:
    """The facts that it may repeat or outdate, nearest first."""
    scores = nearness.scores(reader.user, reader.agent, new.text, standing, local_only=local_only)
    return [old for old, score in scores.items() if score >= _least_score(new, old)]


def _least_score(new: Fact, old: Fact) -> float:
    if any(fact.sensitive or fact.subject == Subject.HEALTH for fact in (new, old)):
        return WEIGHTY
    return -1 if old.subject == new.subject in BROAD else nearness.RELEVANT


def _is_alike(new: Fact, old: Fact) -> bool:
    ours = telling_terms(new.text)
    return len(ours & telling_terms(old.searched_text)) >= LIKE_A_REPEAT * max(len(ours), 1)


def _amends(new: Fact, old: Fact) -> bool:
    """Whether it names one item of a list, as "Carlos left" does of four colleagues. Both then stand."""
    items, ours = _ITEM.split(old.text), telling_terms(new.text)
    named = [item for item in items if ours & telling_terms(item)]
    is_list = len(items) >= LIST_ITEMS and len(_ITEM.split(new.text)) < LIST_ITEMS
    return is_list and 0 < len(named) < len(items)
