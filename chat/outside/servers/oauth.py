"""Signing in to a server. The SDK runs the protocol, and keeps its state here, sealed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from cryptography.fernet import InvalidToken
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from mcp.client.oauth import (
    OAuthApp,
    OAuthError,
    OAuthUnavailableError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
)

from chat.outside.models import Connection
from multimind.database.locks import writing
from multimind.database.loop import in_database
from multimind.database.sealing import seal, unseal
from multimind.errors import OutsideError

logger = logging.getLogger(__name__)

# What to say for each of the SDK's reasons and the authorization server's codes.
_FAILURES = {
    ("access_denied",): _("The sign-in to %(server)s was declined."),
    ("insecure_server_url",): _(
        "Signing in needs HTTPS on this site and on %(server)s, unless that server is marked local."
    ),
    ("invalid_scope", "insufficient_scope", "scope_not_granted"): _(
        "%(server)s did not grant the access that was asked for. An administrator should check its scopes."
    ),
    ("invalid_client", "unauthorized_client", "redirect_uri_mismatch", "client_issuer_mismatch"): _(
        "%(server)s does not accept this site as its client. An administrator should check its OAuth client."
    ),
    ("expired", "unknown_state", "invalid_grant"): _(
        "The sign-in to %(server)s took too long, or was already finished. Sign in again."
    ),
    ("metadata_not_found", "no_authorization_endpoint", "pkce_not_advertised"): _(
        "%(server)s offers no sign-in that this site can use, so use a token."
    ),
}


class _Store:
    """The SDK's `OAuthStore`, for one connection."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def get(self, key: StoreKey, /) -> str | None:
        return await in_database(self._get, str(key))

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        return await in_database(self._compare_and_set, str(key), expected, value, ttl)

    def _get(self, key: str) -> str | None:
        for secret in self._connection.secrets.filter(key=key).exclude(expires_at__lte=timezone.now()):
            with suppress(InvalidToken):
                return unseal(secret.sealed_value)
        return None

    def _compare_and_set(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        connection, now = self._connection, timezone.now()
        with writing(connection.user_id):
            Connection.objects.select_for_update(no_key=True).get(pk=connection.pk)
            if self._get(key) != expected:
                return False
            (connection.secrets.filter(key=key) | connection.secrets.filter(expires_at__lte=now)).delete()
            if value is not None:
                expiry = None if ttl is None else now + timedelta(seconds=ttl)
                connection.secrets.create(key=key, sealed_value=seal(value), expires_at=expiry)
        return True


def _app(connection: Connection, redirect_uri: str | None = None) -> OAuthApp:
    server, client = connection.server, None
    if server.oauth_client_id:
        secret = unseal(server.sealed_secret) or None
        client = RegisteredClient(issuer=server.oauth_issuer, client_id=server.oauth_client_id, client_secret=secret)
    scopes = server.oauth_scopes.replace(",", " ").split() or None
    settings = ServerSettings(
        client=client, scopes=scopes, redirect_uri=redirect_uri, allow_insecure_http=server.is_local
    )
    return OAuthApp("MultiMind", store=_Store(connection), server_settings={server.url: settings})


def auth_for(connection: Connection, redirect_uri: str | None = None) -> UserAuth:
    person = str(connection.user_id)
    return _app(connection, redirect_uri).auth(connection.server.url, user_id=person, account=str(connection.pk))


# The flow is tied to the person and not to one browser's session, so that the API can start it too.


async def start(connection: Connection, redirect_uri: str) -> tuple[str, str]:
    """Returns the address at which the person signs in, and the `state` with which they will come back."""
    with _explaining(connection):
        request = await auth_for(connection, redirect_uri).start_authorization(session_id=str(connection.user_id))
    return request.url, request.state


async def finish(connection: Connection, redirect_uri: str, callback_url: str) -> None:
    person = str(connection.user_id)
    with _explaining(connection):
        await _app(connection, redirect_uri).finish_authorization(callback_url, user_id=person, session_id=person)


async def revoke(connection: Connection) -> None:
    """Asks the authorization server to end the sign-in. The caller deletes the tokens whatever it says."""
    with suppress(OAuthError, InvalidToken):
        await auth_for(connection).delete_tokens()


@contextmanager
def _explaining(connection: Connection) -> Iterator[None]:
    words = {"server": connection.server.name}
    try:
        yield
    except PreRegistrationRequiredError as error:
        message = _(
            "An administrator must first register this site with %(issuer)s, giving %(address)s as its redirect "
            "address, and enter the client ID in the console. Until then, use a token."
        )
        raise OutsideError(message % {"issuer": error.issuer, "address": error.redirect_uri}) from None
    except OAuthUnavailableError:
        raise OutsideError(_("%(server)s could not be reached. Try later, or tell an administrator.") % words) from None
    except InvalidToken:
        raise OutsideError(_("An administrator must enter the client secret of %(server)s again.") % words) from None
    except OAuthError as error:
        logger.warning("A sign-in to %s failed: %s, %r", connection.server.name, error.reason, error.error_code)
        known = (message for codes, message in _FAILURES.items() if error.reason in codes or error.error_code in codes)
        message = next(known, _("Signing in to %(server)s did not work. Try again, or use a token."))
        raise OutsideError(message % words) from None
