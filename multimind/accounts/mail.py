"""Reads MULTIMIND_EMAIL_URL. The settings import this, so it imports nothing that needs them."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}


class MailServer(NamedTuple):
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = ""
    starttls: bool = False
    tls: bool = False


def parse(address: str) -> MailServer:
    if not address:
        return MailServer()
    try:
        url = urlsplit(address)
        port = url.port or PORTS.get(url.scheme)
    except ValueError:
        port = None
    if not port or url.scheme not in PORTS or not url.hostname:
        raise ImproperlyConfigured(
            "MULTIMIND_EMAIL_URL must look like smtp://user:password@host:587, or begin with smtps:// or smtp+plain://."
        )
    user, password = unquote(url.username or ""), unquote(url.password or "")
    return MailServer(url.hostname, port, user, password, starttls=url.scheme == "smtp", tls=url.scheme == "smtps")
