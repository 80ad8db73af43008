"""Finding a subject, and forgetting what the caller picks."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chat.api import forgetting_serializers as serializers
from chat.forgetting import places, subjects
from chat.forgetting.erasing import forget, scope_of_items, with_emptied
from chat.forgetting.findings import Findings
from chat.forgetting.keeping import Kept, as_if_kept, stretches_of
from chat.forgetting.sorting import Sorting
from identities.access import known_agent
from multimind.accounts.models import User
from multimind.privacy.api.previews import PAGING, preview_response
from multimind.privacy.api.serializers import ReceiptSerializer
from multimind.privacy.scopes import TURN, Scope
from multimind.privacy.topics import Topic
from multimind.web.api import caller, validated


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


def _findings(found: Findings) -> Response:
    return Response(serializers.FindingsSerializer({"results": found, "next": None, "capped": found.capped}).data)


class ForgettingSearch(APIView):
    @extend_schema(request=serializers.SearchSerializer, responses=serializers.FindingsSerializer)
    def post(self, request: Request) -> Response:
        """Everything of the caller's that mentions a topic, from every store, on one page."""
        user, asked = caller(request), validated(serializers.SearchSerializer, request.data)
        ticked = serializers.keys_of(asked["ticked"]) if "ticked" in asked else None
        rings = {"weaker": asked["weaker"], "related": asked["related"]}
        return _findings(subjects.search(user, _topic(user, asked), ticked=ticked, **rings))


class Check(APIView):
    @extend_schema(request=serializers.TopicSerializer, responses=serializers.FindingsSerializer)
    def post(self, request: Request) -> Response:
        """What the caller's agents would be sent from memory if asked about a topic. No model is asked."""
        user, asked = caller(request), validated(serializers.TopicSerializer, request.data)
        return _findings(subjects.still_sent(user, _topic(user, asked)))


class ForgettingPreview(GenericAPIView):
    @extend_schema(
        request=serializers.ChoiceSerializer, responses=serializers.ChoicePreviewSerializer, parameters=PAGING
    )
    def post(self, request: Request) -> Response:
        """What would go with these items. Nothing is erased."""
        choice = validated(serializers.ChoiceSerializer, request.data)
        scope = _chosen(caller(request), choice)
        with as_if_kept(scope.user, _kept(scope.user, choice)):
            response = preview_response(request, with_emptied(scope) if choice["remove_empty"] else scope)
            response.data["emptied"] = serializers.PlaceSerializer(places.emptied(scope), many=True).data
        return response


class Forget(APIView):
    @extend_schema(request=serializers.ForgetSerializer, responses=serializers.ForgottenSerializer)
    def post(self, request: Request) -> Response:
        """Erase these items, and what came from them."""
        user, choice = caller(request), validated(serializers.ForgetSerializer, request.data)
        topic = _topic(user, choice["search"]) if "search" in choice else None
        scope, kept = _chosen(user, choice), _kept(user, choice)
        erasure = forget(scope=scope, topic=topic, remove_empty=choice["remove_empty"], kept=kept)
        return Response({"receipt": ReceiptSerializer(erasure).data})


class Sort(APIView):
    @extend_schema(request=serializers.SortSerializer, responses=serializers.SortedSerializer)
    def post(self, request: Request) -> Response:
        """Ask each agent's model which of these items are about a topic. Nothing is erased."""
        asked = validated(serializers.SortSerializer, request.data)
        sorting = Sorting.plan(caller(request), Topic.parse(asked["query"]), serializers.keys_of(asked["items"]))
        proposed = sorting.proposals() if asked["send"] else None
        answer = {"providers": sorting.providers, "count": sorting.count, "proposed": proposed}
        return Response(serializers.SortedSerializer(answer).data)
