"""Secrets at rest: a copy of the database without the site's secret key reveals none."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("multimind.llm.keys", "provider", algorithm="sha256").digest()))


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    """Raises `InvalidToken` if the secret key has changed since."""
    return _cipher().decrypt(sealed).decode() if sealed else ""
