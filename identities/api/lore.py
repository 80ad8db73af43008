from typing import Any
from uuid import UUID

from django.http import HttpResponse
from rest_framework import serializers

from identities.agents.files import file_delete
from identities.agents.lorebooks import MAX_BUDGET, MAX_SCAN_DEPTH, Book, Logic, LoreEntry, Settings
from identities.api.routes import OfAgent
from identities.lore import services
from multimind.web.routes import Route


class LoreEntrySerializer(serializers.Serializer):
    title = serializers.CharField(max_length=200, allow_blank=True, required=False)
    keys = serializers.ListField(child=serializers.CharField(), required=False)
    secondary_keys = serializers.ListField(child=serializers.CharField(), required=False)
    logic = serializers.ChoiceField(Logic.values, required=False, help_text="What the secondary keys must do.")
    constant = serializers.BooleanField(required=False, help_text="Sent with every message.")
    enabled = serializers.BooleanField(required=False)
    case_sensitive = serializers.BooleanField(required=False)
    whole_words = serializers.BooleanField(required=False)
    order = serializers.IntegerField(required=False, help_text="A higher one is sent later, and left out last.")
    scan_depth = serializers.IntegerField(min_value=0, max_value=MAX_SCAN_DEPTH, allow_null=True, required=False)
    brings_others = serializers.BooleanField(required=False, help_text="In a recursive book.")
    brought_by_others = serializers.BooleanField(required=False, help_text="In a recursive book.")
    unused = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Imported settings that have no effect here."
    )
    content = serializers.CharField()


class LoreSettingsSerializer(serializers.Serializer):
    scan_depth = serializers.IntegerField(min_value=0, max_value=MAX_SCAN_DEPTH, required=False)
    budget = serializers.IntegerField(min_value=0, max_value=MAX_BUDGET, required=False, help_text="In tokens.")
    recursive = serializers.BooleanField(required=False, help_text="One entry's text can bring in another.")


class BookSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="file.id")
    name = serializers.CharField()
    version = serializers.IntegerField(source="file.version")
    settings = LoreSettingsSerializer(source="book.settings")
    entries = LoreEntrySerializer(source="book.entries", many=True)
    warnings = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()),
        help_text="For each entry, what keeps it from working as written.",
    )


class BookContentSerializer(serializers.Serializer):
    settings = LoreSettingsSerializer(required=False)
    entries = LoreEntrySerializer(many=True, required=False)


class NewBookSerializer(BookContentSerializer):
    name = serializers.CharField(max_length=100)


class ChangedBookSerializer(BookContentSerializer):
    version = serializers.IntegerField(min_value=1, required=False, help_text="If it is stale, the answer is 409.")


def _book(given: dict[str, Any], old: Book) -> Book:
    entries = [LoreEntry(**entry) for entry in given["entries"]] if "entries" in given else old.entries
    return Book(Settings(**vars(old.settings) | given.get("settings", {})), entries)


class LoreRoutes(OfAgent):
    @Route("GET", lists=BookSerializer)
    def all(self) -> list[services.StoredBook]:
        """The agent's lore books. `imports/` reads one from a World Info file."""
        return services.books_of(self.usable_agent)

    @Route("POST", body=NewBookSerializer, answer=BookSerializer, status=201)
    def create(self) -> services.StoredBook:
        """Start a book."""
        agent, book = self.usable_agent, _book(self.given, Book())
        return services.book_create(user=self.user, agent=agent, name=self.given["name"], book=book)

    @Route("GET", "<uuid:book_id>/", answer=BookSerializer)
    def read(self, book_id: UUID) -> services.StoredBook:
        """A book with its entries."""
        return services.book_at(self.usable_agent, book_id)

    @Route("PATCH", "<uuid:book_id>/", body=ChangedBookSerializer, answer=BookSerializer)
    def change(self, book_id: UUID) -> services.StoredBook:
        """Change a book's settings, or replace all its entries."""
        stored = services.book_at(self.usable_agent, book_id)
        book = _book(self.given, stored.book)
        return services.book_save(user=self.user, stored=stored, book=book, version=self.given.get("version"))

    @Route("DELETE", "<uuid:book_id>/")
    def remove(self, book_id: UUID) -> None:
        """Delete a book. Like any of the agent's files, it can be restored."""
        stored = services.book_at(self.usable_agent, book_id)
        file_delete(user=self.user, agent=self.usable_agent, path=stored.file.path)

    @Route("GET", "<uuid:book_id>/world-info/", responses={200: dict})
    def world_info(self, book_id: UUID) -> HttpResponse:
        """A book as a SillyTavern World Info file."""
        return services.book_download(services.book_at(self.usable_agent, book_id))
