from collections.abc import Mapping


def secret_in(headers: Mapping[str, str]) -> str | None:
    """A request's bearer token, if any. Another scheme may be a proxy's own sign-in, which is not ours to judge."""
    scheme, _space, secret = headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
