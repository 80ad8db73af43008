"""Who may call the API.

Two attributes of a view widen the default: `allows_agent_keys` and `allowed_when_locked`. A view that is
`for_memory_keys` takes those alone, and no other view takes them.
"""

from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from multimind.accounts.keys import key_use
from multimind.accounts.limits import count_request
from multimind.accounts.models import ApiKey, User
from multimind.accounts.people import activate_preferences
from multimind.web.bearer import secret_in

if TYPE_CHECKING:
    from rest_framework.views import APIView


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiKey] | None:
        if (secret := secret_in(request.headers)) is None:
            return None
        key = key_use(secret)
        if not key:
            raise AuthenticationFailed(_("This API key is wrong or was revoked."))
        view = (request.parser_context or {}).get("view")
        if getattr(view, "for_memory_keys", False):
            if not key.scope:
                raise PermissionDenied(_("This address needs a memory key. Make one under API keys."))
        elif key.scope:
            raise PermissionDenied(_("This key reaches only one agent's memory, at /mcp."))
        elif key.agent_id and not getattr(view, "allows_agent_keys", False):
            raise PermissionDenied(_("This API key can only chat with one agent."))
        return key.user, key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class IsPerson(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.user, User):
            return False
        activate_preferences(request.user)
        if request.user.locked and not getattr(view, "allowed_when_locked", False):
            raise PermissionDenied(_("This account is locked until it is erased. Cancel the deletion to use it."))
        return True


class IsAdministrator(IsPerson):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        return super().has_permission(request, view) and request.user.is_staff


class PersonThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        self.seconds = count_request(request.user.pk) if isinstance(request.user, User) else 0
        return not self.seconds

    def wait(self) -> int:
        return self.seconds
