"""An agent's files. They are served here because some of them are views of memory."""

from typing import Any

from rest_framework import serializers

from identities.agents import capabilities, files
from identities.api.profiles import CostSerializer
from identities.api.routes import OfAgent
from identities.budget import Cost, files_cost
from identities.models import AgentFile
from memory.workspace import folder
from multimind.versions.models import Revision
from multimind.versions.serializers import TextRevisionSerializer, TextSerializer
from multimind.versions.writing import Writer
from multimind.web.routes import Route


class PathSerializer(serializers.Serializer):
    path = serializers.CharField(max_length=1000)


class FileSerializer(PathSerializer, TextSerializer):
    writable = serializers.BooleanField()


class SavedFileSerializer(FileSerializer):
    left_out = serializers.ListField(
        child=serializers.CharField(), help_text="The lines of `USER.md` or `MEMORY.md` that no field or note holds."
    )


class PromotionSerializer(serializers.Serializer):
    replace = serializers.BooleanField(default=True, help_text="When false, a skill of that name makes it a 409.")


class FileRestoreSerializer(PathSerializer):
    version = serializers.IntegerField()


class DeletedFileSerializer(PathSerializer):
    version = serializers.IntegerField(help_text="Restore this one to bring the file back.")


class NewFileSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(files.ALL_KINDS)
    name = serializers.CharField(required=False, help_text="For a skill, a draft or a capability.")


class CapabilitySerializer(serializers.Serializer):
    name = serializers.CharField()
    enabled = serializers.BooleanField(help_text="False while imported code waits for its owner to read it.")


class SelfWrittenSerializer(serializers.Serializer):
    place = serializers.CharField(help_text="A file's path, or `persona`.")
    lines = serializers.ListField(child=serializers.CharField())


class FileRoutes(OfAgent):
    @Route("GET", "files/", lists=PathSerializer)
    def all(self) -> list[dict[str, str]]:
        """The agent's files, with the caller's own `USER.md`, `MEMORY.md` and recent days."""
        return [{"path": path} for path in folder.paths_of(self.user, self.usable_agent)]

    @Route("POST", "files/", body=NewFileSerializer, answer=FileSerializer, status=201)
    def start(self) -> folder.WorkspaceFile:
        """Start a file from its template. A capability gets a manifest and a `main.py`."""
        file = files.file_start(user=self.user, agent=self.usable_agent, **self.given)
        return folder.read(self.user, self.usable_agent, file.path)

    @Route("GET", "files/<path:path>", answer=FileSerializer)
    def read(self, path: str) -> folder.WorkspaceFile:
        """One file."""
        return folder.read(self.user, self.usable_agent, path)

    @Route("PUT", "files/<path:path>", body=TextSerializer, answer=SavedFileSerializer)
    def write(self, path: str) -> dict[str, Any]:
        """Write a file. It applies from the next message."""
        saved = folder.write(user=self.user, agent=self.usable_agent, path=path, **self.given)
        return {**FileSerializer(saved).data, "left_out": folder.left_out(path, self.given["content"])}

    @Route("DELETE", "files/<path:path>")
    def remove(self, path: str) -> None:
        """Delete a file. Its history stays."""
        folder.delete(user=self.user, agent=self.usable_agent, path=path)

    @Route("GET", "file-versions/", query=PathSerializer, lists=TextRevisionSerializer)
    def versions(self) -> list[Revision]:
        """A file's versions, newest first. Only the agent's owner sees them."""
        return files.file_history(self.user, self.usable_agent, self.query["path"])

    @Route("POST", "file-versions/", body=FileRestoreSerializer, answer=FileSerializer)
    def restore(self) -> folder.WorkspaceFile:
        """Restore a file to one of its versions."""
        agent, given = self.usable_agent, self.given
        file = files.file_restore(user=self.user, agent=agent, path=given["path"], number=given["version"])
        return folder.read(self.user, agent, file.path)

    @Route("GET", "deleted-files/", lists=DeletedFileSerializer)
    def deleted(self) -> list[AgentFile]:
        """Files that the owner can restore."""
        return files.deleted_files(self.user, self.usable_agent)

    @Route("GET", "file-cost/", answer=CostSerializer)
    def cost(self) -> Cost:
        """What the files that are always sent cost in a prompt."""
        return files_cost(self.user, self.usable_agent)

    @Route("POST", "drafts/<str:name>/promote/", body=PromotionSerializer, answer=FileSerializer)
    def promote(self, name: str) -> folder.WorkspaceFile:
        """Move `prompts/NAME.md` to `skills/`."""
        skill = files.draft_promote(by=Writer(self.user), agent=self.usable_agent, name=name, **self.given)
        return folder.read(self.user, self.usable_agent, skill.path)

    @Route("GET", "capabilities/", lists=CapabilitySerializer)
    def states(self) -> list[dict[str, Any]]:
        """The agent's capabilities."""
        return [{"name": name, "enabled": on} for name, on in capabilities.states_of(self.usable_agent).items()]

    @Route("POST", "capabilities/<str:name>/enable/")
    def enable(self, name: str) -> None:
        """Switch on an imported capability, after reading its files."""
        capabilities.capability_enable(user=self.user, agent=self.usable_agent, name=name)

    @Route("GET", "self-written/", lists=SelfWrittenSerializer)
    def self_written(self) -> list[dict[str, Any]]:
        """What the agent itself wrote into its files and its persona: to read before publishing."""
        found = folder.self_written(self.user, self.usable_agent)
        return [{"place": place, "lines": [line.text for line in lines]} for place, lines in found]
