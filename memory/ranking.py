"""The arithmetic of recall. Each array has one value for each event, in the catalogue's order."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, tzinfo

import numpy as np

from memory.dates import Period
from memory.index.catalogue import Catalogue, seconds

SATURATION = 0.6  # BM25's k1
LENGTH_PENALTY = 0.75  # BM25's b
DAY = 24 * 60 * 60


def rarity(matches: int, total: int) -> float:
    return float(np.log(1 + (total - matches + 0.5) / (matches + 0.5)))


def bm25(catalogue: Catalogue, postings: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    """Each side of a turn is measured against its own length, so a long reply does not dilute what was said."""
    said_norm, replied_norm = _length_norm(catalogue.said_terms), _length_norm(catalogue.replied_terms)
    scores = np.zeros(len(catalogue))
    for term, records in postings.items():
        places, found = catalogue.locate(records)
        count = found["said"] / said_norm[places] + 0.7 * found["replied"] / replied_norm[places]
        scores[places] += weights[term] * rarity(len(places), len(catalogue)) * count / (count + SATURATION)
    return scores


def _length_norm(lengths: np.ndarray) -> np.ndarray:
    return 1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths / max(lengths.mean(), 1)


def cosines(catalogue: Catalogue, similarities: np.ndarray) -> np.ndarray:
    """Of each event's closest chunk. NaN for an event that has none yet."""
    places, found = catalogue.locate(similarities)
    best = np.full(len(catalogue), -np.inf, np.float32)
    np.maximum.at(best, places, (found["cosine"] * (1 - 0.2 * found["side"])).astype(np.float32))
    return np.where(np.isfinite(best), best, np.nan)


def standardised(scores: np.ndarray) -> np.ndarray:
    """Z-scores, which put keywords and vectors on one scale. An unknown score counts as average."""
    known = ~np.isnan(scores)
    if not known.any():
        return np.zeros(len(scores))
    return np.where(known, (scores - scores[known].mean()) / max(scores[known].std(), 1e-6), 0)


def with_neighbours(catalogue: Catalogue, scores: np.ndarray) -> np.ndarray:
    """A subject lasts several turns, and an answer often lacks the words of its question."""
    lent, total = np.maximum(scores, 0), scores.copy()
    joined = catalogue.threads[1:] == catalogue.threads[:-1]
    total[1:] += 0.4 * lent[:-1] * joined
    total[:-1] += 0.3 * lent[1:] * joined
    return total


def date_bonus(catalogue: Catalogue, periods: Sequence[Period], zone: tzinfo) -> np.ndarray:
    """Turns within a named period, and less so those just after it, when people tell what happened."""
    bonus, times = np.zeros(len(catalogue)), catalogue.times
    earliest, latest = times.min(), times.max()
    for period in periods:
        start, end = _midnight(period.first, zone), _midnight(period.last, zone) + DAY
        if start - DAY <= latest and end + 7 * DAY > earliest:
            inside = 4 if period.days <= 7 else 2.8
            near = (times >= start - DAY) & (times < end + 7 * DAY)
            bonus = np.maximum(bonus, np.where((times >= start) & (times < end), inside, near * 0.6 * inside))
    return bonus


def _midnight(day: date, zone: tzinfo) -> int:
    return seconds(datetime.combine(day, time.min, zone))


def best(catalogue: Catalogue, scores: np.ndarray, eligible: np.ndarray, limit: int) -> list[int]:
    """The slots of the best eligible events. Of two equals, the later comes first."""
    places = np.flatnonzero(eligible)
    if len(places) > limit:
        places = places[scores[places] >= np.partition(scores[places], -limit)[-limit]]
    order = np.lexsort((catalogue.slots[places], catalogue.times[places], scores[places]))
    return catalogue.slots[places[order[::-1][:limit]]].tolist()
