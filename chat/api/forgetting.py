"""Finding a subject, and forgetting what the caller picks."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.response import Response

from chat.forgetting import findings, subjects
from chat.forgetting.erasing import MAX_ITEMS, forget, scope_of_items, with_emptied
from chat.forgetting.findings import Findings, Key, key_of
from chat.forgetting.keeping import Kept, as_if_kept, stretches_of
from chat.forgetting.sorting import MAX_CANDIDATES, Sorting
from identities.access import known_agent
from memory.subjects.reasons import MatchReason
from multimind.accounts.models import User
from multimind.privacy.api import PAGING, PreviewSerializer, ReceiptSerializer, preview_response
from multimind.privacy.models import Erasure
from multimind.privacy.scopes import TURN, Scope
from multimind.privacy.topics import MAX_QUERY_CHARACTERS, Topic
from multimind.web.routes import Route, Routes


class ItemSerializer(serializers.Serializer):
    kind = serializers.CharField()
    id = serializers.UUIDField()


def _keys_of(items: list[dict[str, Any]]) -> list[Key]:
    return [key_of(item["kind"], item["id"]) for item in items]


class TopicSerializer(serializers.Serializer):
    query = serializers.CharField(max_length=MAX_QUERY_CHARACTERS)


class SearchSerializer(TopicSerializer):
    agent = serializers.UUIDField(required=False, allow_null=True)
    weaker = serializers.BooleanField(default=False, help_text="Also list what has only some words, or related ones.")
    related = serializers.BooleanField(default=False, help_text="Also list what is near in meaning, or came from it.")
    ticked = serializers.ListField(
        child=ItemSerializer(),
        required=False,
        max_length=MAX_ITEMS,
        help_text="What `related` starts from, in place of all that has the words.",
    )
    send_query = serializers.BooleanField(default=False, help_text="Let an outside embedder be sent the query.")


class PlaceSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    title = serializers.CharField()
    turns = serializers.IntegerField(help_text="How many of its turns are the caller's.")


class MatchSerializer(ItemSerializer):
    text = serializers.CharField()
    agent = serializers.UUIDField(source="agent_id", allow_null=True)
    created_at = serializers.DateTimeField()
    weak = serializers.BooleanField()
    reason = serializers.ChoiceField(MatchReason.choices)
    conversation = PlaceSerializer(allow_null=True)
    reply = serializers.CharField(help_text="How a turn's reply begins.")
    pictures = serializers.ListField(child=serializers.UUIDField(), help_text="The attachments that are pictures.")


class FindingsSerializer(serializers.Serializer):
    results = MatchSerializer(many=True)
    next = serializers.URLField(allow_null=True, help_text="Always null.")
    capped = serializers.BooleanField(help_text="Older matches were left out. Erase these and search again.")


class ChosenItemSerializer(ItemSerializer):
    keep = serializers.CharField(
        required=False, allow_blank=True, help_text="Of a turn: the words of its message that stay."
    )


class ChoiceSerializer(serializers.Serializer):
    items = ChosenItemSerializer(many=True)
    keep_messages = serializers.BooleanField(default=False, help_text="Picked turns only leave memory.")
    remove_empty = serializers.BooleanField(default=False, help_text="Also remove the conversations left empty.")


class ForgetSerializer(ChoiceSerializer):
    search = SearchSerializer(required=False, help_text="The search that found them, to count what is left of it.")


class ChoicePreviewSerializer(PreviewSerializer):
    emptied = PlaceSerializer(many=True, help_text="The conversations left empty, which `remove_empty` removes.")


class ForgottenSerializer(serializers.Serializer):
    receipt = ReceiptSerializer()


class SortSerializer(TopicSerializer):
    items = serializers.ListField(child=ItemSerializer(), max_length=MAX_CANDIDATES)
    send = serializers.BooleanField(default=False, help_text="Without it nothing is sent, and `proposed` is null.")


class SortedSerializer(serializers.Serializer):
    providers = serializers.ListField(child=serializers.CharField(), help_text="Who gets the query and the excerpts.")
    count = serializers.IntegerField(help_text="How many of the items they get.")
    proposed = ItemSerializer(many=True, allow_null=True)


def _topic(user: User, asked: dict[str, Any]) -> Topic:
    agent = known_agent(user, asked["agent"]) if asked.get("agent") else None
    return Topic.parse(asked["query"], agent.id if agent else None, may_leave=asked.get("send_query", False))


def _chosen(user: User, choice: dict[str, Any]) -> Scope:
    items = [(item["kind"], item["id"]) for item in choice["items"]]
    return scope_of_items(user, items, keep_messages=choice["keep_messages"])


def _kept(user: User, choice: dict[str, Any]) -> Kept:
    items = [item for item in choice["items"] if item.get("keep")]
    if items and (choice["keep_messages"] or any(item["kind"] != TURN for item in items)):
        raise ValidationError({"items": _("Words can be kept only of a turn whose messages are erased.")})
    return {item["id"]: stretches_of(user, item["id"], item["keep"]) for item in items}


def _page(found: Findings) -> dict[str, Any]:
    return {"results": found, "next": None, "capped": found.capped}


class ForgettingRoutes(Routes):
    @Route("POST", "search/", body=SearchSerializer, answer=FindingsSerializer)
    def search(self) -> dict[str, Any]:
        """Everything of the caller's that mentions a topic, from every store, on one page."""
        ticked = _keys_of(self.given["ticked"]) if "ticked" in self.given else None
        rings = {"weaker": self.given["weaker"], "related": self.given["related"]}
        return _page(subjects.search(self.user, _topic(self.user, self.given), ticked=ticked, **rings))

    @Route("POST", "check/", body=TopicSerializer, answer=FindingsSerializer)
    def check(self) -> dict[str, Any]:
        """What the caller's agents would be sent from memory if asked about a topic. No model is asked."""
        return _page(subjects.still_sent(self.user, _topic(self.user, self.given)))

    @Route(
        "POST",
        "preview/",
        body=ChoiceSerializer,
        answer=ChoicePreviewSerializer,
        parameters=PAGING,
    )
    def preview(self) -> Response:
        """What would go with these items. Nothing is erased."""
        scope = _chosen(self.user, self.given)
        with as_if_kept(self.user, _kept(self.user, self.given)):
            response = preview_response(self.request, with_emptied(scope) if self.given["remove_empty"] else scope)
            response.data["emptied"] = PlaceSerializer(findings.emptied(scope), many=True).data
        return response

    @Route("POST", body=ForgetSerializer, answer=ForgottenSerializer)
    def erase(self) -> dict[str, Erasure]:
        """Erase these items, and what came from them."""
        topic = _topic(self.user, self.given["search"]) if "search" in self.given else None
        scope, kept = _chosen(self.user, self.given), _kept(self.user, self.given)
        return {"receipt": forget(scope=scope, topic=topic, remove_empty=self.given["remove_empty"], kept=kept)}

    @Route("POST", "sort/", body=SortSerializer, answer=SortedSerializer)
    def sort(self) -> dict[str, Any]:
        """Ask each agent's model which of these items are about a topic. Nothing is erased."""
        sorting = Sorting.plan(self.user, Topic.parse(self.given["query"]), _keys_of(self.given["items"]))
        proposed = sorting.proposals() if self.given["send"] else None
        return {"providers": sorting.providers, "count": sorting.count, "proposed": proposed}
