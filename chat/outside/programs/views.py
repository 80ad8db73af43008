from asgiref.sync import async_to_sync
from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.views import APIView

from identities.models import Agent
from multimind.accounts.api.access import KeyAuthentication
from multimind.accounts.models import ApiKey


class MemoryServer(APIView):
    """MCP over streamable HTTP. It takes no cookie, so another site's page cannot call it."""

    authentication_classes = [KeyAuthentication]
    for_memory_keys = True
    schema = None  # the protocol publishes its own

    def post(self, request: Request) -> HttpResponse:
        from chat.outside.programs import protocol

        key = request.auth
        assert isinstance(key, ApiKey)
        if not (agent := Agent.objects.usable_by(key.user).filter(pk__in=[key.agent_id]).first()):
            raise PermissionDenied(_("This agent is no longer available."))
        answer = async_to_sync(protocol.answer)(key, agent, request.headers, request.body)
        return HttpResponse(answer.content, status=answer.status_code, content_type="application/json")
