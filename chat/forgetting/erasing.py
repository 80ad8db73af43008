"""Forgetting the things that a person picked."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from chat.forgetting import findings, subjects, words
from chat.forgetting.keeping import Kept, words_keep
from multimind.accounts.models import User
from multimind.database.locks import erasing
from multimind.privacy.erasure import erase, receipt_save
from multimind.privacy.models import Erasure
from multimind.privacy.registry import stores
from multimind.privacy.scopes import CONVERSATION, EMPTIED, EVENT, TURN, Scope
from multimind.privacy.topics import Topic

MAX_ITEMS = 10_000


def scope_of_items(user: User, items: Iterable[tuple[str, UUID]], *, keep_messages: bool = False) -> Scope:
    """The scope of the things that a person picked.

    `items` are the kinds and ids of matches, and a conversation stands for all the person's turns in it. With
    `keep_messages`, picked turns only leave memory.
    """
    kinds = [CONVERSATION, *(kind for store in stores() for kind in store.searchable)]
    picked = defaultdict(list)
    for kind, id in items:
        if kind not in kinds:
            raise ValidationError({"items": _("The kind must be one of: %(kinds)s.") % {"kinds": ", ".join(kinds)}})
        picked[EVENT if keep_messages and kind == TURN else kind].append(id)
    if not 0 < sum(map(len, picked.values())) <= MAX_ITEMS:
        raise ValidationError({"items": _("Choose from 1 to %(limit)d things to forget.") % {"limit": MAX_ITEMS}})
    if whole := picked.pop(CONVERSATION, None):
        picked[EVENT if keep_messages else TURN] += findings.turns_in(user, whole)
    return Scope(user, items=dict(picked))


def with_emptied(scope: Scope) -> Scope:
    """The scope, with the conversations that it would leave empty."""
    ids = [conversation.id for conversation in findings.emptied(scope)]
    return replace(scope, items={**scope.items, CONVERSATION: ids, EMPTIED: ids}) if ids else scope


def forget(
    *, scope: Scope, topic: Topic | None = None, remove_empty: bool = False, kept: Kept | None = None
) -> Erasure:
    """Erases a scope, less the words that are `kept`.

    After a search, the receipt counts the mentions that are left and what would still be sent.
    A search of one agent is repeated for the others, so that the receipt can name those that still mention it.
    The topic is not stored.
    """
    with erasing(scope.user.pk):
        words_keep(scope.user, kept or {})
        scope = with_emptied(scope) if remove_empty else scope
        erasure = erase(replace(scope, agent_id=topic.agent_id) if topic else scope)
    if topic:
        left = words.search(scope.user, replace(topic, agent_id=None), weaker=False)
        by_agent = Counter({match.key: match.agent_id for match in left}.values())
        erasure.receipt["mentions_left"] = by_agent.pop(topic.agent_id, 0) if topic.agent_id else by_agent.total()
        erasure.receipt["mentions_elsewhere"] = [
            {"agent": id and str(id), "count": count} for id, count in by_agent.most_common() if topic.agent_id
        ]
        erasure.receipt["still_sent"] = len(subjects.still_sent(scope.user, topic))
        receipt_save(erasure)
    return erasure
