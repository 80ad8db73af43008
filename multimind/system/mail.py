"""Takes MULTIMIND_EMAIL_URL apart for the settings. `multimind.config` has already refused a malformed one."""

from typing import NamedTuple
from urllib.parse import unquote, urlsplit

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
    url = urlsplit(address)
    user, password = unquote(url.username or ""), unquote(url.password or "")
    host, port = url.hostname or "", url.port or PORTS[url.scheme]
    return MailServer(host, port, user, password, starttls=url.scheme == "smtp", tls=url.scheme == "smtps")
