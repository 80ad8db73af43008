from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from chat.api.conversations import ConversationSerializer
from chat.conversations.expiry import expiring, expiry_scope
from multimind.privacy.api.previews import PAGING, preview_response
from multimind.privacy.api.serializers import PreviewSerializer
from multimind.web.api import caller, listed, validated


class KeepDaysSerializer(serializers.Serializer):
    keep_days = serializers.IntegerField(min_value=1, max_value=32_767)


def _days(request: Request) -> int:
    return validated(KeepDaysSerializer, request.query_params)["keep_days"]


class Expiring(GenericAPIView):
    @extend_schema(parameters=[KeepDaysSerializer], responses=ConversationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The conversations that would be erased at once if `keep_days` were set to this under `me/`."""
        return listed(request, expiring(caller(request), _days(request)), ConversationSerializer)


class ExpiryPreview(GenericAPIView):
    @extend_schema(parameters=[KeepDaysSerializer, *PAGING], responses=PreviewSerializer)
    def get(self, request: Request) -> Response:
        """What would go with those conversations. Nothing is erased."""
        user = caller(request)
        return preview_response(request, expiry_scope(user, expiring(user, _days(request))))
