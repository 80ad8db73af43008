import asyncio
import json

import pytest
from django.core.handlers.asgi import ASGIHandler

from multimind.accounts.keys import key_create
from multimind.asgi.middleware import MIB, BodyLimit


async def accept(scope, receive, send):
    await send({"type": "http.response.start", "status": 204})


def post(application, path, headers, chunks):
    """What the client is sent."""
    scope = {"type": "http", "method": "POST", "path": path}
    scope["headers"] = [(name.encode(), str(value).encode()) for name, value in headers.items()]
    sent = []

    async def receive():
        return {"type": "http.request", "body": chunks.pop(), "more_body": True}

    async def send(message):
        sent.append(message)

    asyncio.run(BodyLimit(application)(scope, receive, send))
    return sent


@pytest.mark.parametrize(
    ("path", "kind", "mebibytes"),
    [
        ("/api/v1/agents/", "application/json", 16),
        ("/agents/new/", "multipart/form-data; boundary=x", 64),
        ("/api/v1/conversations/1/messages/", "multipart/form-data; boundary=x", 202),
        ("/chat/1/send/", "multipart/form-data; boundary=x", 202),
        ("/chat/new/1/send/", "multipart/form-data; boundary=x", 202),
        ("/api/v1/imports/", "multipart/form-data; boundary=x", 2048),
    ],
)
def test_a_body_declared_too_large_is_refused_unread(transactional_db, ann, path, kind, mebibytes):
    headers = {"content-type": kind, "authorization": f"Bearer {key_create(user=ann, name='script')[1]}"}
    at_limit = post(accept, path, headers | {"content-length": mebibytes * MIB}, [])
    start, body = post(accept, path, headers | {"content-length": mebibytes * MIB + 1}, [])

    assert (at_limit[0]["status"], start["status"]) == (204, 413)
    assert f"{mebibytes} MiB" in json.loads(body["body"])["detail"]


def test_a_chunked_body_is_cut_off_at_the_limit():
    chunks = [b"x" * MIB] * 30

    sent = post(ASGIHandler(), "/api/v1/agents/", {}, chunks)

    assert [message.get("status") for message in sent] == [413, None]
    assert len(chunks) == 30 - 17


@pytest.mark.parametrize("size", [{"content-length": 65 * MIB}, {"transfer-encoding": "chunked"}])
def test_only_a_person_of_the_site_may_begin_a_huge_upload(transactional_db, ann, client, size):
    client.force_login(ann)
    cookie = client.cookies["sessionid"].value
    senders = [
        {},
        {"authorization": "Bearer mm-no"},
        {"cookie": "sessionid=expired00"},
        {"cookie": f"sessionid={cookie}"},
        {"cookie": f"sessionid={cookie}", "authorization": "Basic YW5uOnByb3h5"},
    ]

    statuses = [post(accept, "/imports/", size | sender, [])[0]["status"] for sender in senders]

    assert statuses == [401, 401, 401, 204, 204]
