"""Reading a turn's materials from the database."""

import logging
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, prefetch_related_objects
from django.utils import timezone

from chat.models import Attachment, Message, Role
from chat.notices import notices_before
from chat.prompt import parts
from chat.prompt.build import Line, Materials
from chat.situation import Situation
from identities import paths
from identities.capabilities import capabilities_in
from identities.models import AgentFile
from identities.portraits import Portrait, profiles_with
from memory.blocks import blocks_named
from memory.models import Insight
from memory.notes import notebook_with
from memory.recall import recall
from multimind.accounts.models import SitePolicy
from multimind.documents.models import Revision
from multimind.documents.reading import blank, load
from multimind.llm.targets import Target

logger = logging.getLogger(__name__)

MAX_HISTORY = 400
MAX_PICTURES = 10


def gather(situation: Situation, *, with_tools: bool = False, **conversation_parts: Any) -> Materials:
    """All that the agent is and knows. The caller adds the conversation: `newest`, `history` and so on."""
    user, agent = situation.user, situation.agent
    own, shared = profiles_with(user, agent)
    files = sorted(agent.files.filter(deleted=False), key=lambda file: paths.order(file.path))
    blocks = blocks_named(situation.readable_blocks, user=user, agent=agent, conversation_id=situation.conversation.pk)
    notebooks = [notebook_with(user, agent)] if situation.remembers else []
    load([own, shared, *files, *blocks, *notebooks])
    # Onboarding needs tools that write the agent's files.
    skipped = () if with_tools and situation.may_edit_agent else (paths.BOOTSTRAP,)
    return Materials(
        agent_name=agent.name,
        now=timezone.now().astimezone(user.zone),
        portrait=Portrait(own.current, shared.current) if situation.sees_profile else Portrait(blank(), blank()),
        group=situation.conversation.group,
        files=[
            (f.path, f.current) for f in files if paths.is_sent(f.path) and f.path not in skipped and f.current.text
        ],
        on_request=_on_request(situation, files) if with_tools else (),
        blocks=[(block.name, block.current) for block in blocks if block.current.text.strip()],
        notes=next((notebook.current for notebook in notebooks if notebook.current.entries), None),
        insights=list(Insight.objects.standing(user, agent)) if situation.remembers else (),
        recalls=situation.remembers,
        **conversation_parts,
    )


def _on_request(situation: Situation, files: list[AgentFile]) -> list[tuple[str, Revision]]:
    runnable = capabilities_in(files) if situation.may_edit_agent else {}
    if runnable and not SitePolicy.current().capabilities_enabled:
        runnable = {}
    manifests = {capability.revision for capability in runnable.values()}
    return [
        (file.path, file.current)
        for file in files
        if file.version and (paths.is_on_request(file.path) or file.current in manifests)
    ]


def recent_messages(situation: Situation, before_position: int | None = None) -> list[Message]:
    """The end of the current branch, oldest first, less replies that have no words."""
    branch = situation.conversation.messages.branch().defer("reasoning").exclude(role=Role.ASSISTANT, content="")
    if before_position is not None:
        branch = branch.filter(position__lt=before_position)
    if situation.conversation.group:
        branch = branch.select_related("user")
    messages = list(branch.reverse()[:MAX_HISTORY])[::-1]
    prefetch_related_objects(messages, Prefetch("attachments", Attachment.objects.defer("data")))
    return messages


def lines_of(situation: Situation, messages: list[Message], target: Target) -> list[Line]:
    notices = {id: parts.notice(notice.changes) for id, notice in notices_before(situation, messages).items()}
    seen = [a.id for m in messages for a in m.attachments.all() if a.is_picture and target.sees_pictures]
    pictures = list(Attachment.objects.filter(pk__in=seen[-MAX_PICTURES:]))
    group = situation.conversation.group
    return [Line(m.role, parts.message(m, group=group, pictures=pictures), notices.get(m.id)) for m in messages]


def with_recall(
    materials: Materials, situation: Situation, query: str, *, previous: str = "", skip: Collection[UUID] = ()
) -> Materials | None:
    """The materials with their recalled events, or None when recall fails: the reply goes on without."""
    if not materials.recalls:
        return materials
    try:
        return replace(materials, recalled=recall(situation.user, situation.agent, query, previous=previous, skip=skip))
    except Exception:
        logger.exception("Recall failed")
        return None
