import asyncio
import threading
import time

import pytest
from django.db import connection

from multimind.accounts.models import User
from multimind.database.fairness import FairQueue
from multimind.web.downloads import download
from tests.site import wait_for


def queue_up(queue, people, work):
    """Starts a piece of work for each, in this order."""

    def run(person):
        with queue.slot(person):
            work(person)

    threads = [threading.Thread(target=run, args=[person]) for person in people]
    for count, thread in enumerate(threads, 1):
        thread.start()
        wait_for(lambda count=count: len(queue) == count)
    return threads


def test_people_take_turns():
    queue, go, served = FairQueue(1), threading.Event(), []
    threads = queue_up(queue, "aaabbc", lambda person: (go.wait(), served.append(person)))
    go.set()
    for thread in threads:
        thread.join()
    assert "".join(served) == "abcaba"


def test_one_person_never_fills_the_slots_and_the_rest_wait_for_one():
    queue, go, running = FairQueue(2), threading.Event(), []
    threads = queue_up(queue, "aaabc", lambda person: (running.append(person), go.wait()))
    wait_for(lambda: len(running) >= 2)
    time.sleep(0.05)
    at_once = sorted(running)
    go.set()
    for thread in threads:
        thread.join()
    assert at_once == ["a", "b"]


def test_waiting_holds_no_connection_and_a_failure_frees_the_slot(transactional_db):
    queue = FairQueue(1)
    User.objects.count()
    with pytest.raises(LookupError), queue.slot("a"):
        assert connection.connection is None
        raise LookupError
    assert len(queue) == 0


def test_a_download_is_sent_in_pieces_without_a_connection(transactional_db, ann):
    response = download((user.username.encode() * 200_000 for user in User.objects.iterator()), "a.txt", "text/plain")
    assert connection.connection is None

    async def read():
        return [piece async for piece in response]

    pieces = asyncio.run(read())
    response.close()
    assert (len(pieces), b"".join(pieces), response["Content-Length"]) == (3, b"ann" * 200_000, "600000")


def test_any_answer_is_sent_without_a_connection(transactional_db, ann, client):
    client.force_login(ann)
    assert client.get("/downloads/identities/").status_code == 200
    assert connection.connection is None
