"""Reading a turn's materials from the database, and leaving out of them what is kept local."""

from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Model
from django.utils import timezone

from chat.conversations.context import TurnContext
from chat.conversations.texts import Texts
from chat.library.models import Document
from chat.models import Attachment
from chat.prompt.build import Materials
from chat.prompt.dialogue import Dialogue
from chat.prompt.facts import KnownFact, known_facts
from chat.prompt.history import Line
from identities.agents import paths
from identities.agents.capabilities import capabilities_in
from identities.models import AgentFile
from memory.models import Insight
from memory.recall.lookup import Recalled, recall
from multimind.accounts.models import SitePolicy
from multimind.versions.models import Author, Revision

# Finds the remembered turns to send, less those with the given sources.
Recall = Callable[[TurnContext, Materials, Collection[UUID]], Sequence[Recalled]]

ONBOARDING_TOOLS = {"update_profile", "write_file"}  # which BOOTSTRAP.md tells the model to call


@dataclass(frozen=True)
class Knowledge:
    """All that a turn has read, before it is fitted into a prompt."""

    dialogue: Dialogue
    texts: Texts
    facts: Sequence[KnownFact]
    insights: Sequence[Insight]
    documents: Sequence[Document]  # kept ones, and those of the branch's attachments that have been indexed

    @classmethod
    def read(cls, context: TurnContext, dialogue: Dialogue, *, replaced_turns: Collection[UUID] = ()) -> "Knowledge":
        facts = known_facts(context, without=replaced_turns)
        has_insights = context.remembers and context.may_have("insights")
        insights = list(Insight.objects.standing(context.user, context.agent)) if has_insights else []
        documents = list(Document.objects.for_turn(context)) if context.may_have("documents") else []
        return cls(dialogue, context.texts, facts, insights, documents)

    @property
    def files(self) -> list[Attachment]:
        """The dialogue's attachments that have text, and so can be searched."""
        return [file for line in self.dialogue.lines for file in line.files if file.text]

    @property
    def rows(self) -> list[Model]:
        """Those that can be kept local. Of the lines of texts, that is the agent's and those that the person marked."""
        return [
            *(line.row for line in self.dialogue.history if line.row),
            *(entry for line in self.dialogue.lines if line.notice for entry in line.notice.rows),
            *filter(None, [self.dialogue.summary]),
            *(e for e in [*self.texts.entries, *self.texts.shared.entries] if e.author == Author.AGENT or e.kept_local),
            *(known.fact for known in self.facts),
            *self.insights,
            *self.documents,
            *self.texts.canvases,
        ]

    def without(self, ids: Set[UUID]) -> "Knowledge":
        def without_notice(line: Line) -> Line:
            return replace(line, notice=None) if line.notice and any(e.pk in ids for e in line.notice.rows) else line

        summary = self.dialogue.summary
        dialogue = replace(
            self.dialogue,
            history=[without_notice(line) for line in self.dialogue.history if not (line.row and line.row.pk in ids)],
            newest=without_notice(self.dialogue.newest),
            summary=None if summary and summary.pk in ids else summary,
        )
        return Knowledge(
            dialogue,
            self.texts.without(ids),
            [known for known in self.facts if known.fact.pk not in ids],
            [insight for insight in self.insights if insight.pk not in ids],
            [document for document in self.documents if document.pk not in ids],
        )


def materials_for(
    context: TurnContext,
    known: Knowledge,
    loadable: Sequence[tuple[str, Revision]] = (),
    *,
    tools: Collection[str] = (),
) -> Materials:
    """All that the agent is and knows, with the dialogue. Nothing in it asks for a tool that is not among `tools`."""
    user, agent, texts = context.user, context.agent, known.texts
    listed = [(path, revision) for path, revision in loadable if _tool_for(path) in tools]
    needed = ONBOARDING_TOOLS if context.learns_profile else ONBOARDING_TOOLS - {"update_profile"}
    not_sent = {path for path, _revision in listed} | (set() if needed <= set(tools) else {paths.BOOTSTRAP})
    opening = paths.greeting_path(context.conversation.greeting)
    return Materials(
        agent_name=agent.name,
        now=timezone.now().astimezone(user.zone),
        profile=texts.profile,
        group=context.conversation.group,
        files=[
            (file.path, file.current)
            for file in texts.files
            if (paths.is_sent(file.path) or file.path == opening) and file.path not in not_sent and file.current.text
        ],
        on_request=listed,
        blocks=[(name, block) for name, block in sorted(texts.blocks.items()) if block.text.strip()],
        notes=texts.notes if texts.notes.entries else None,
        facts=known.facts,
        insights=known.insights,
        recalls=context.remembers,
        **vars(known.dialogue),
    )


def on_request(context: TurnContext, files: list[AgentFile]) -> list[tuple[str, Revision]]:
    """The drafts, packaged skills, texts and capabilities that a tool could load or run."""
    files = [file for file in files if file.current.text]
    runnable = capabilities_in(files) if context.is_owners else {}
    if runnable and not SitePolicy.current().capabilities_enabled:
        runnable = {}
    manifests = {capability.revision for capability in runnable.values()}
    return [
        (file.path, file.current)
        for file in files
        if paths.is_on_request(file.path) or paths.is_packaged_skill(file.path) or file.current in manifests
    ]


def _tool_for(path: str) -> str:
    return "run_capability" if paths.capability_name(path) else "use_skill"


def recall_relevant(context: TurnContext, materials: Materials, skip: Collection[UUID]) -> list[Recalled]:
    """The remembered turns that bear on the new message."""
    return recall(
        context.user,
        context.agent,
        materials.newest.words,
        previous=materials.said_before,
        skip=skip,
        person=materials.profile.fields.get("name", ""),
        called_for={known.fact.lineage for known in materials.recalled_facts},
        local_only=context.stays_local,
    )
