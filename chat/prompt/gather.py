"""Reading a turn's materials from the database."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.utils import timezone

from chat.models import Attachment, Message, Role
from chat.notices import notices_before
from chat.prompt import parts
from chat.prompt.build import Line, Materials
from chat.prompt.documents import documents_for
from chat.situation import Situation
from identities import paths
from identities.capabilities import capabilities_in
from identities.models import AgentFile
from identities.portraits import Portrait
from memory.models import Insight
from memory.recall import recall
from multimind.accounts.models import SitePolicy
from multimind.documents.models import Revision
from multimind.llm.targets import Target

logger = logging.getLogger(__name__)

MAX_HISTORY = 400
MAX_PICTURES = 10


def gather(situation: Situation, *, with_tools: bool = False, **conversation_parts: Any) -> Materials:
    """All that the agent is and knows. The caller adds the conversation: `newest`, `history` and so on."""
    user, agent = situation.user, situation.agent
    found = documents_for(situation)
    files = [file for file in found.files if file.current.text]
    # Onboarding needs tools that write the agent's files.
    skipped = () if with_tools and situation.may_edit_agent else (paths.BOOTSTRAP,)
    return Materials(
        agent_name=agent.name,
        now=timezone.now().astimezone(user.zone),
        portrait=Portrait(found.own, found.shared),
        group=situation.conversation.group,
        files=[(f.path, f.current) for f in files if paths.is_sent(f.path) and f.path not in skipped],
        on_request=_on_request(situation, files) if with_tools else (),
        blocks=[(name, block) for name, block in sorted(found.blocks.items()) if block.text.strip()],
        notes=found.notes if found.notes.entries else None,
        insights=list(Insight.objects.standing(user, agent)) if situation.remembers else (),
        recalls=situation.remembers,
        **conversation_parts,
    )


def _on_request(situation: Situation, files: list[AgentFile]) -> list[tuple[str, Revision]]:
    runnable = capabilities_in(files) if situation.is_owners else {}
    if runnable and not SitePolicy.current().capabilities_enabled:
        runnable = {}
    manifests = {capability.revision for capability in runnable.values()}
    return [(file.path, file.current) for file in files if paths.is_on_request(file.path) or file.current in manifests]


def recent_messages(situation: Situation, before_position: int | None = None) -> list[Message]:
    """The end of the current branch, oldest first, less replies that have no words."""
    branch = situation.conversation.messages.branch().defer("reasoning").exclude(role=Role.ASSISTANT, content="")
    if before_position is not None:
        branch = branch.filter(position__lt=before_position)
    if situation.conversation.group:
        branch = branch.select_related("user")
    return list(branch.reverse()[:MAX_HISTORY])[::-1]


def lines_of(
    situation: Situation, messages: list[Message], attached: Mapping[UUID, list[Attachment]], target: Target
) -> list[Line]:
    notices = {id: parts.notice(notice.changes) for id, notice in notices_before(situation, messages).items()}
    group = situation.conversation.group
    seen = [file.id for files in attached.values() for file in files if file.is_picture and target.sees_pictures]
    pictures = list(Attachment.objects.filter(pk__in=seen[-MAX_PICTURES:])) if seen else []
    return [
        Line(m.role, parts.message(m, attached.get(m.id, ()), group=group, pictures=pictures), notices.get(m.id))
        for m in messages
    ]


def attachments_of(messages: Sequence[Message]) -> dict[UUID, list[Attachment]]:
    """By message, without their bytes."""
    attached = defaultdict(list)
    for file in Attachment.objects.filter(message__in=[message.id for message in messages]).defer("data"):
        attached[file.message_id].append(file)
    return attached


def with_recall(
    materials: Materials, situation: Situation, query: str, *, previous: str = "", skip: Collection[UUID] = ()
) -> Materials | None:
    """The materials with their recalled events, or None when recall fails: the reply goes on without."""
    if not materials.recalls:
        return materials
    name = materials.portrait.fields.get("name", "")
    try:
        recalled = recall(situation.user, situation.agent, query, previous=previous, skip=skip, person=name)
        return replace(materials, recalled=recalled)
    except Exception:
        logger.exception("Recall failed")
        return None
