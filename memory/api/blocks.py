"""The `human` and `persona` blocks, which need no conversation."""

from typing import Any

from rest_framework import serializers

from identities.api.routes import OfAgent
from memory import blocks
from multimind.versions.models import Revision
from multimind.versions.reading import history
from multimind.versions.serializers import TextRevisionSerializer, TextSerializer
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
