from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import AuthenticationFailed, NotAuthenticated
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from multimind.accounts.models import User
from multimind.privacy import deletions, subjects, topics
from multimind.privacy.api import serializers
from multimind.privacy.api.previews import PAGING, preview_response
from multimind.privacy.erasure import receipts_of
from multimind.privacy.export import export_download
from multimind.privacy.forgetting import emptied_by, forget, scope_of_items, with_emptied
from multimind.privacy.models import DeletionRequest, Level
from multimind.privacy.registry import known_agent
from multimind.privacy.scopes import Scope
from multimind.web.api import caller, listed, validated


def _topic(user: User, asked: dict[str, Any]) -> topics.Topic:
    agent = known_agent(user, asked["agent"]) if asked.get("agent") else None
    return topics.Topic.parse(asked["query"], agent.id if agent else None, may_leave=asked.get("send_query", False))


def _chosen(user: User, choice: dict[str, Any]) -> Scope:
    items = [(item["kind"], item["id"]) for item in choice["items"]]
    return scope_of_items(user, items, keep_messages=choice["keep_messages"])


def _findings(found: topics.Findings) -> Response:
    return Response(serializers.FindingsSerializer({"results": found, "next": None, "capped": found.capped}).data)


class Search(APIView):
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


class Preview(GenericAPIView):
    @extend_schema(
        request=serializers.ChoiceSerializer, responses=serializers.ChoicePreviewSerializer, parameters=PAGING
    )
    def post(self, request: Request) -> Response:
        """What would go with these items. Nothing is erased."""
        choice = validated(serializers.ChoiceSerializer, request.data)
        scope = _chosen(caller(request), choice)
        response = preview_response(request, with_emptied(scope) if choice["remove_empty"] else scope)
        response.data["emptied"] = serializers.PlaceSerializer(emptied_by(scope), many=True).data
        return response


class Forget(APIView):
    @extend_schema(request=serializers.ForgetSerializer, responses=serializers.ForgottenSerializer)
    def post(self, request: Request) -> Response:
        """Erase these items, and what came from them."""
        user, choice = caller(request), validated(serializers.ForgetSerializer, request.data)
        topic = _topic(user, choice["search"]) if "search" in choice else None
        erasure = forget(scope=_chosen(user, choice), topic=topic, remove_empty=choice["remove_empty"])
        return Response({"receipt": serializers.ReceiptSerializer(erasure).data})


class Receipts(GenericAPIView):
    @extend_schema(responses=serializers.ReceiptSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's receipts, newest first."""
        return listed(request, receipts_of(caller(request)), serializers.ReceiptSerializer)


class Export(APIView):
    allowed_when_locked = True

    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request) -> StreamingHttpResponse:
        """A zip of everything about the caller, which `imports/` reads back."""
        return export_download(caller(request))


class DeletionRequests(GenericAPIView):
    allowed_when_locked = True

    @extend_schema(responses=serializers.DeletionRequestSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The caller's deletion requests, newest first."""
        own = DeletionRequest.objects.filter(person_id=caller(request).pk).select_related("erasure")
        return listed(request, own.order_by("-created_at"), serializers.DeletionRequestSerializer)

    @extend_schema(
        request=serializers.NewDeletionRequestSerializer, responses={201: serializers.DeletionRequestSerializer}
    )
    def post(self, request: Request) -> Response:
        """Erase all memory, everything with one agent, or the account."""
        user, asked = caller(request), validated(serializers.NewDeletionRequestSerializer, request.data)
        if not request.auth:
            raise PermissionDenied(_("Use an API key, or the privacy centre, which asks for your password."))
        if asked["scope"] == Level.ACCOUNT and asked.get("confirm") != user.username:
            raise ValidationError({"confirm": _("Type your username to confirm.")})
        filed = deletions.deletion_request(
            user=user, scope=Level(asked["scope"]), agent_id=asked.get("agent"), keep_agent=asked["keep_agent"]
        )
        return Response(serializers.DeletionRequestSerializer(filed).data, 201)


class DeletionPreview(GenericAPIView):
    @extend_schema(
        request=serializers.DeletionScopeSerializer, responses=serializers.PreviewSerializer, parameters=PAGING
    )
    def post(self, request: Request) -> Response:
        """What a deletion request would take, in counts. Nothing is erased."""
        asked = validated(serializers.DeletionScopeSerializer, request.data)
        scope = deletions.deletion_scope(caller(request), Level(asked["scope"]), asked.get("agent"))
        return preview_response(request, scope.keeping_agent(asked["keep_agent"]), quotes=0)


class OneDeletionRequest(APIView):
    permission_classes = ()
    throttle_classes = ()

    def perform_authentication(self, request: Request) -> None:
        """Left until it is needed: the key of an erased account is no longer known."""

    @extend_schema(responses=serializers.DeletionRequestSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """A request's status and receipt. It needs no key once the account is gone."""
        try:
            reader = request.user.pk
        except AuthenticationFailed:
            reader = None
        filed = get_object_or_404(DeletionRequest, pk=id)
        if not filed.is_readable_by(reader):
            raise Http404 if reader else NotAuthenticated
        return Response(serializers.DeletionRequestSerializer(filed).data)


class CancelDeletion(APIView):
    allowed_when_locked = True

    @extend_schema(request=None, responses=serializers.DeletionRequestSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Cancel a request during the site's grace period."""
        filed = get_object_or_404(DeletionRequest, pk=id, person_id=caller(request).pk)
        deletions.deletion_cancel(request=filed)
        return Response(serializers.DeletionRequestSerializer(filed).data)
