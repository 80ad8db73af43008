"""Reading a site through its API, and comparing two readings."""

import hashlib

from rest_framework.test import APIClient

# These change with the clock or the queue.
UNSTEADY = {"last_used_at", "pending_jobs", "scrub_due_at"}


def client_for(key):
    client = APIClient(headers={"Authorization": f"Bearer {key}"})
    client.default_format = "json"
    return client


def answer(client, path):
    response = client.get(f"/api/v1/{path}")
    assert response.status_code == 200, (path, response.status_code)
    if response["Content-Type"] == "application/json":
        return _steady(response.json())
    return hashlib.sha256(b"".join(response)).hexdigest()


def _steady(value):
    if isinstance(value, list):
        return list(map(_steady, value))
    if not isinstance(value, dict):
        return value
    worded_by_the_site = {"content"} if value.get("role") == "system" else set()
    return {key: _steady(item) for key, item in value.items() if key not in UNSTEADY | worded_by_the_site}


def known_part(now, then):
    """`now` without the fields that were added after `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now
