"""Asking each agent's memory about a subject as a reply would, with memory switched on. No model answers."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from uuid import UUID

from chat.conversations.context import TurnContext
from chat.forgetting import words
from chat.library.models import Document
from chat.library.search import search
from chat.models import Attachment, Conversation, Message, Summary
from chat.prompt.facts import known_facts
from identities.agents import paths
from identities.models import Agent
from memory.facts import nearness
from memory.models import Block, Insight
from memory.recall.lookup import recall
from memory.subjects import leads
from multimind.accounts.models import User
from multimind.privacy.topics import Topic
from multimind.versions.reading import load


def still_sent(user: User, topic: Topic) -> Iterator[UUID]:
    """Every turn and document that would be quoted, and what bears on the topic among what is always sent.

    The topic has just been forgotten, so it goes to no outside embedder.
    """
    lines: dict[UUID, str] = {}
    by_words: dict[UUID, str] = {}  # too many to compare by meaning
    for agent in Agent.objects.usable_by(user).filter(agent_settings__user=user):
        context = _remembering(user, agent)
        texts = context.texts
        entries = [*texts.profile.entries, *texts.notes.entries]
        entries += [entry for block in texts.blocks.values() for entry in block.entries]
        lines |= {entry.id: str(entry) for entry in entries}
        files = [file.current for file in texts.files if paths.is_sent(file.path)]
        files += [canvas.current for canvas in load(texts.canvases)]
        by_words |= {entry.id: entry.text for file in files for entry in file.entries}
        by_words |= {canvas.pk: canvas.name for canvas in texts.canvases}
        kept = list(Document.objects.for_turn(context))
        yield from (each.document_id for each in search(user, agent, kept, topic.name, local_only=True))
        lines |= {insight.id: insight.text for insight in Insight.objects.standing(user, agent)}
        yield from _recalled(context, topic.name)
    yield from _in_conversations(user, topic)
    loose = topic.loosened().pattern
    yield from (id for id, text in (lines | by_words).items() if loose.search(text))
    yield from leads.near_lines(lines, leads.vector_of(user, replace(topic, may_leave=False)))


def _remembering(user: User, agent: Agent) -> TurnContext:
    """A new conversation's context as if memory were on, since what is stored is sent again once it is."""
    context = TurnContext(copy(user), Conversation(agent=agent))
    context.user.memory_enabled = context.agent_settings.memory_enabled = True
    return context


def _in_conversations(user: User, topic: Topic) -> Iterator[UUID]:
    """What has a word of the topic, and would be sent if one of the person's conversations went on."""
    conversations = Conversation.objects.filter(memberships__user=user).values("pk")
    shown = Message.objects.filter(conversation__in=conversations, current=True)
    ids = [match.id for match in words.search(user, topic)]
    working = load(Block.objects.filter(conversation_id__in=conversations, entries__in=ids).distinct())
    yield from shown.filter(source__in=ids).values_list("source", flat=True).distinct()
    yield from Attachment.objects.filter(pk__in=ids, message__in=shown).values_list("pk", flat=True)
    yield from Summary.objects.filter(pk__in=ids, through__in=shown).values_list("pk", flat=True)
    yield from (id for block in working for id in block.current.entry_ids if id in ids)


def _recalled(context: TurnContext, message: str) -> Iterator[UUID]:
    user, agent = context.user, context.agent
    facts = [known.fact for known in known_facts(context)]
    near = nearness.called_for(user, agent, message, facts, local_only=True, if_sensitive=nearness.RELEVANT)
    yield from (fact.id for fact in near)
    lineages = {fact.lineage for fact in near}
    for recalled in recall(user, agent, message, called_for=lineages, local_only=True, is_personal=True):
        yield recalled.event.id
