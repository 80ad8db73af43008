"""The profiles, files, blocks and notes that a turn may read, in two queries."""

from dataclasses import dataclass, field

from django.db.models import F, Q, QuerySet

from chat.conversations.context import TurnContext
from identities.agents import paths
from identities.models import AgentFile, Profile
from memory.blocks import key_of
from memory.models import Block, Notebook
from multimind.documents.models import Revision
from multimind.documents.reading import blank, fill


@dataclass
class Documents:
    own: Revision = field(default_factory=blank)
    shared: Revision = field(default_factory=blank)
    notes: Revision = field(default_factory=blank)
    files: list[AgentFile] = field(default_factory=list)
    blocks: dict[str, Revision] = field(default_factory=dict)


def documents_for(situation: TurnContext) -> Documents:
    files, *others = (documents.values("pk") for documents in _readable(situation))
    current = Revision.objects.filter(document__in=files.union(*others, all=True), number=F("document__version"))
    labelled = current.annotate(
        path=F("document__agentfile__path"),
        enabled=F("document__agentfile__enabled"),
        block=F("document__block__name"),
        profile_of=F("document__profile__user"),
        profile_with=F("document__profile__agent"),
    )
    found = Documents()
    revisions = list(labelled)
    fill(revisions)
    for revision in revisions:
        if revision.path:
            found.files.append(file := AgentFile(path=revision.path, enabled=revision.enabled))
            file.current = revision
        elif revision.block:
            found.blocks[revision.block] = revision
        elif revision.profile_with:
            found.own = revision
        elif revision.profile_of:
            found.shared = revision
        else:
            found.notes = revision
    found.files.sort(key=lambda file: paths.order(file.path))
    return found


def _readable(situation: TurnContext) -> list[QuerySet]:
    user, agent, conversation_id = situation.user, situation.agent, situation.conversation.pk
    keys = (key_of(name, user=user, agent=agent, conversation_id=conversation_id) for name in situation.readable_blocks)
    readable: list[QuerySet] = [
        AgentFile.objects.filter(agent=agent, deleted=False),
        Block.objects.filter(Q(*(Q(**key) for key in keys), _connector=Q.OR)),
    ]
    if situation.sees_profile:
        readable.append(Profile.objects.filter(Q(agent=agent) | Q(agent=None), user=user))
    if situation.remembers:
        readable.append(Notebook.objects.filter(user=user, agent=agent))
    return readable
