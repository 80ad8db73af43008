from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.response import Response

from chat.api.conversations import ConversationSerializer
from chat.conversations.expiry import expiring, expiry_scope
from multimind.privacy.api import PAGING, PreviewSerializer, preview_response
from multimind.web.routes import Route, Routes


class KeepDaysSerializer(serializers.Serializer):
    keep_days = serializers.IntegerField(min_value=1, max_value=32_767)


class ExpiryRoutes(Routes):
    @Route("GET", "conversations/", query=KeepDaysSerializer, lists=ConversationSerializer)
    def conversations(self) -> QuerySet:
        """The conversations that would be erased at once if `keep_days` were set to this under `me/`."""
        return expiring(self.user, self.query["keep_days"])

    @Route("GET", "preview/", query=KeepDaysSerializer, answer=PreviewSerializer, parameters=PAGING)
    def preview(self) -> Response:
        """What would go with those conversations. Nothing is erased."""
        return preview_response(self.request, expiry_scope(self.user, expiring(self.user, self.query["keep_days"])))
