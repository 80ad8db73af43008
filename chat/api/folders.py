"""Folders, and what can be done to several conversations at once."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.response import Response

from chat.access import own_conversations, own_folder
from chat.api.conversations import KeepAgentSerializer, with_folder
from chat.conversations import folders, services
from chat.models import Folder
from multimind.privacy.api import PAGING, PreviewSerializer, ReceiptSerializer, preview_response
from multimind.privacy.models import Erasure
from multimind.web.routes import Route, Routes


class FolderSerializer(serializers.Serializer):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField(max_length=100)


class SelectionSerializer(serializers.Serializer):
    ids = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=folders.MAX_SELECTED)


class SelectionChangeSerializer(SelectionSerializer):
    folder = serializers.UUIDField(source="folder_id", allow_null=True, required=False)
    archived = serializers.BooleanField(required=False)
    pinned = serializers.BooleanField(required=False)


class SelectionDeletionSerializer(SelectionSerializer, KeepAgentSerializer):
    pass


class SelectionDeletedSerializer(serializers.Serializer):
    receipt = ReceiptSerializer()


class FolderRoutes(Routes):
    @Route("GET", lists=FolderSerializer)
    def all(self) -> QuerySet[Folder]:
        """The caller's folders, by name."""
        return folders.folders_of(self.user)

    @Route("POST", body=FolderSerializer, answer=FolderSerializer, status=201)
    def create(self) -> Folder:
        """Make a folder."""
        return folders.folder_create(user=self.user, **self.given)

    @Route("GET", "<uuid:id>/", answer=FolderSerializer)
    def read(self, id: UUID) -> Folder:
        """One folder. `conversations/?folder=` lists what it holds."""
        return own_folder(self.user, id)

    @Route("PATCH", "<uuid:id>/", body=FolderSerializer, answer=FolderSerializer)
    def rename(self, id: UUID) -> Folder:
        """Rename a folder."""
        folder = own_folder(self.user, id)
        return folders.folder_rename(folder=folder, **self.changes) if self.changes else folder

    @Route("DELETE", "<uuid:id>/")
    def remove(self, id: UUID) -> None:
        """Delete a folder. Its conversations stay."""
        folders.folder_delete(folder=own_folder(self.user, id))


class SelectionRoutes(Routes):
    @Route("POST", "bulk-change/", body=SelectionChangeSerializer)
    def change(self) -> None:
        """Move, archive or pin several conversations. If one is not the caller's, none changes."""
        marks = with_folder(self.user, self.given)
        own_conversations(self.user, marks["ids"])
        folders.conversations_mark(user=self.user, **marks)

    @Route(
        "POST", "bulk-deletion-preview/", body=SelectionDeletionSerializer, answer=PreviewSerializer, parameters=PAGING
    )
    def preview(self) -> Response:
        """What deleting these conversations would erase."""
        return preview_response(self.request, services.conversations_scope(self.user, **self._selected()))

    @Route("POST", "bulk-delete/", body=SelectionDeletionSerializer, answer=SelectionDeletedSerializer)
    def erase(self) -> dict[str, Erasure]:
        """Erase several conversations and what came from them, with one receipt."""
        return {"receipt": services.conversations_delete(user=self.user, **self._selected())}

    def _selected(self) -> dict[str, Any]:
        chosen = own_conversations(self.user, self.given["ids"])
        return {"ids": [each.pk for each in chosen], "keep_agent": self.given.get("keep_agent")}
