"""Web Push (RFC 8030). A message is encrypted for one browser (RFC 8291), and signed by this site (RFC 8292)."""

import json
import os
import struct
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django.utils.translation import gettext as _

from multimind.database.loop import wait
from multimind.errors import OutsideError
from multimind.outbound.envelope import Envelope

CURVE = ec.SECP256R1()
AUTH_BYTES = 16
RECORD_BYTES = 4096
PADDED_BYTES = 2048  # of every message, so that its size tells the push service nothing
KEPT_SECONDS = 7 * 86_400  # by the push service, for a device that is switched off
SIGNATURE_SECONDS = 12 * 3600


class Unsubscribed(Exception):
    """The push service no longer knows the browser, or knows it under another key of the site's."""


@dataclass(frozen=True)
class Browser:
    """A subscription as the Push API gives it. The two keys are in base64url."""

    endpoint: str
    p256dh: str
    auth: str

    @property
    def service(self) -> str:
        return urlsplit(self.endpoint).hostname or ""

    def check(self) -> None:
        """Refuses keys that nothing can be encrypted for, and an address that the guard would not let through."""
        from multimind.outbound import web

        try:
            encrypted(b"", self)
        except ValueError:
            raise ValidationError({"keys": _("These are not the keys of a push subscription.")}) from None
        try:
            wait(web.check_push_address(self.endpoint, settings.PUSH_HOSTS))
        except OutsideError as error:
            raise ValidationError({"endpoint": error.messages}) from None


def site_key() -> str:
    """The public key that browsers subscribe with."""
    return urlsafe_base64_encode(_point(_signing_key()))


def send(envelope: Envelope, browser: Browser, message: dict[str, str]) -> None:
    """Hands the message to the browser's push service. Raises `OutsideError` if it is worth trying again."""
    from multimind.outbound import web

    headers = {
        "Authorization": f"vapid t={_signature(browser.endpoint)}, k={site_key()}",
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(KEPT_SECONDS),
        "Urgency": "high",
    }
    body = encrypted(json.dumps(message, ensure_ascii=False).encode(), browser)
    status = wait(web.post_push(envelope, browser.endpoint, settings.PUSH_HOSTS, headers, body))
    if status in (401, 403, 404, 410):
        raise Unsubscribed
    if status >= 300:
        raise OutsideError(_("The push service answered with HTTP %(status)d.") % {"status": status})


def encrypted(text: bytes, browser: Browser) -> bytes:
    theirs, auth = urlsafe_base64_decode(browser.p256dh), urlsafe_base64_decode(browser.auth)
    if len(auth) != AUTH_BYTES:
        raise ValueError("auth")
    key, salt = ec.generate_private_key(CURVE), os.urandom(16)
    ours, agreed = _point(key), key.exchange(ec.ECDH(), ec.EllipticCurvePublicKey.from_encoded_point(CURVE, theirs))
    secret = HKDF(SHA256(), 32, auth, b"WebPush: info\0" + theirs + ours).derive(agreed)
    cipher = AESGCM(HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret))
    nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
    last_record = (text + b"\2").ljust(PADDED_BYTES, b"\0")
    return salt + struct.pack("!IB", RECORD_BYTES, len(ours)) + ours + cipher.encrypt(nonce, last_record, None)


def _signature(endpoint: str) -> str:
    """Apple's service insists on a contact, which is the site's address where it has one."""
    url, site = urlsplit(endpoint), settings.SITE_URL.rstrip("/")
    claims = {
        "aud": f"{url.scheme}://{url.netloc}",
        "exp": int(time.time()) + SIGNATURE_SECONDS,
        "sub": site if site.startswith("https://") else "mailto:multimind@example.org",
    }
    return jwt.encode(claims, _signing_key(), "ES256")


def _signing_key() -> ec.EllipticCurvePrivateKey:
    """Comes from the secret key, so that every process has it and nothing more must be backed up."""
    seed = salted_hmac("multimind.outbound.push", "signing key", algorithm="sha256").digest()
    return ec.derive_private_key(int.from_bytes(seed) >> 1, CURVE)  # 255 bits are always below the curve's order


def _point(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
