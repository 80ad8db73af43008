"""Notes, and the `human` and `persona` blocks, which need no conversation."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from identities.api.routes import OfAgent
from memory import blocks, notes
from multimind.versions.models import Entry, Revision
from multimind.versions.reading import history
from multimind.versions.serializers import RevisionSerializer, TextRevisionSerializer, TextSerializer
from multimind.versions.writing import Writer
from multimind.web.routes import Route


class BlockSerializer(TextSerializer):
    limit = serializers.IntegerField(help_text="In characters.")


def block_shown(name: str, revision: Revision) -> dict[str, Any]:
    return {"content": revision.text, "version": revision.number, "limit": blocks.LIMITS[name]}


class BlockRoutes(OfAgent):
    @Route("GET", "<slug:name>/", answer=BlockSerializer)
    def read(self, name: str) -> dict[str, Any]:
        """`human` or `persona`."""
        return block_shown(name, blocks.standing_block(name, user=self.user, agent=self.agent).current)

    @Route("PUT", "<slug:name>/", body=TextSerializer, answer=BlockSerializer)
    def write(self, name: str) -> dict[str, Any]:
        """Replace the block. Only the agent's owner changes its persona."""
        block = blocks.standing_block(name, user=self.user, agent=self.agent)
        saved = blocks.block_set(by=Writer(self.user), agent=self.agent, name=block.name, **self.given)
        return block_shown(name, saved)

    @Route("GET", "<slug:name>/versions/", lists=TextRevisionSerializer)
    def versions(self, name: str) -> list[Revision]:
        """The block's versions, newest first."""
        return history(blocks.standing_block(name, user=self.user, agent=self.agent, with_history=True))

    @Route("POST", "<slug:name>/versions/<int:number>/restore/", answer=BlockSerializer)
    def restore(self, name: str, number: int) -> dict[str, Any]:
        """Add a version equal to this one."""
        block = blocks.standing_block(name, user=self.user, agent=self.agent, with_history=True)
        restored = blocks.block_restore(by=Writer(self.user), agent=self.agent, name=block.name, number=number)
        return block_shown(name, restored)


class KeySerializer(serializers.Serializer):
    key = serializers.CharField(source="name")


class NoteSerializer(KeySerializer):
    value = serializers.CharField(source="text")


class NewNoteSerializer(NoteSerializer):
    version = serializers.IntegerField(
        required=False, min_value=0, help_text="Of the notes. If this one has changed since, the answer is 409."
    )


class NotesVersionSerializer(RevisionSerializer):
    notes = NoteSerializer(source="entries", many=True)


class NoteRoutes(OfAgent):
    @Route("GET", lists=NoteSerializer)
    def all(self) -> Sequence[Entry]:
        """The notes that this agent keeps about the caller."""
        return notes.notes_of(self.user, self.agent).entries

    @Route("POST", body=NewNoteSerializer, answer=NoteSerializer, status=201)
    def write(self) -> dict[str, Any]:
        """Write a note, or replace the one with this key."""
        by, agent, note = Writer(self.user), self.agent, self.given
        notes.notes_write(by=by, agent=agent, notes={note["name"]: note["text"]}, version=note.get("version"))
        return note

    @Route("DELETE", query=KeySerializer)
    def erase(self) -> None:
        """Erase a note, with every value that it has had."""
        notes.note_erase(user=self.user, agent=self.agent, key=self.query["name"])

    @Route("GET", "versions/", lists=NotesVersionSerializer)
    def versions(self) -> list[Revision]:
        """The versions of the notes, newest first."""
        return history(notes.notebook_with(self.user, self.agent))

    @Route("POST", "versions/<int:number>/restore/", answer=NotesVersionSerializer)
    def restore(self, number: int) -> Revision:
        """Bring back all the notes as they were in this version."""
        return notes.notes_restore(by=Writer(self.user), agent=self.agent, number=number)
