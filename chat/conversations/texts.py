"""The profiles, files, blocks, notes and canvases that a turn may read, in two statements."""

from collections.abc import Iterable, Set
from copy import copy
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import F, QuerySet

from chat.canvases.models import Canvas
from identities.agents import paths
from identities.models import AgentFile
from identities.profiles.visible import VisibleProfile
from multimind.versions.models import Entry, Revision
from multimind.versions.reading import blank, fill

_CURRENT = Revision.objects.filter(number=F("versioned__version")).select_related(
    "versioned__agentfile", "versioned__block", "versioned__profile", "versioned__canvas"
)


@dataclass
class Texts:
    own: Revision = field(default_factory=blank)
    shared: Revision = field(default_factory=blank)
    notes: Revision = field(default_factory=blank)
    files: list[AgentFile] = field(default_factory=list)
    blocks: dict[str, Revision] = field(default_factory=dict)
    canvases: list[Canvas] = field(default_factory=list)  # the newest first, without their text
    left_out: Set[UUID] = frozenset()  # the entries that these revisions have, and are shown without

    @property
    def profile(self) -> VisibleProfile:
        return VisibleProfile(self.own, self.shared)

    @property
    def entries(self) -> list[Entry]:
        revisions = [*(file.current for file in self.files), *self.blocks.values(), self.notes]
        return self.profile.entries + [entry for revision in revisions for entry in revision.entries]

    def without(self, ids: Set[UUID]) -> "Texts":
        """The same, less these entries and canvases."""
        files = [copy(file) for file in self.files]
        for file in files:
            file.current = file.current.without(ids)
        blocks = {name: block.without(ids) for name, block in self.blocks.items()}
        left_out = self.left_out | {entry.id for entry in [*self.entries, *self.shared.entries] if entry.id in ids}
        own, shared, notes = (revision.without(ids) for revision in (self.own, self.shared, self.notes))
        return Texts(
            own, shared, notes, files, blocks, [each for each in self.canvases if each.pk not in ids], left_out
        )


def texts_among(querysets: Iterable[QuerySet]) -> Texts:
    """Reads the current revision of each of these profiles, files, blocks and notebooks, and lists the canvases."""
    first, *others = (queryset.values("pk") for queryset in querysets)
    current = _CURRENT.filter(versioned__in=first.union(*others, all=True))
    texts = Texts()
    texts.canvases = [each.versioned.canvas for each in current if hasattr(each.versioned, "canvas")]
    texts.canvases.sort(key=lambda canvas: canvas.created_at, reverse=True)
    for revision in fill(each for each in current if not hasattr(each.versioned, "canvas")):
        text = revision.versioned
        if hasattr(text, "agentfile"):
            text.agentfile.current = revision
            texts.files.append(text.agentfile)
        elif hasattr(text, "block"):
            texts.blocks[text.block.name] = revision
        elif not hasattr(text, "profile"):
            texts.notes = revision
        elif text.profile.agent_id:
            texts.own = revision
        else:
            texts.shared = revision
    texts.files.sort(key=lambda file: paths.order(file.path))
    return texts
