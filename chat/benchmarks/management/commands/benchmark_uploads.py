"""What heavy uploads and lore cost a bystander and the web process. It runs a site of its own, and needs Linux."""

import asyncio
import io
import json
import re
import statistics
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Awaitable, Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management.base import BaseCommand, CommandError
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from PIL import Image

from chat.benchmarks.site import ApiClient, Site, running_site
from chat.benchmarks.synthetic import pdf_of
from identities.agents import lorebooks

MAX_FIRST_WORD_SECONDS = 1
MAX_GROWTH_MB = 100

_ADD_A_MODEL_THAT_SEES = """
provider = Provider.objects.create(name="Eyes", base_url="http://127.0.0.1:{port}/v1")
print(ChatModel.objects.create(provider=provider, name="eyes", sees_pictures=True).pk)
"""


class Case(NamedTuple):
    times: int
    name: str
    data: bytes
    send: Callable[[ApiClient, str, bytes], Awaitable[int]]


class Command(BaseCommand):
    help = __doc__
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--pdfs", type=int, default=8, help="how many 1,000-page PDFs are sent at once")
        parser.add_argument("--photos", type=int, default=4, help="how many 64-megapixel JPEGs are sent at once")
        parser.add_argument("--documents", type=int, default=14, help="how many long texts go into libraries at once")
        parser.add_argument("--lore", type=int, default=14, help="how many messages search the most lore allowed")
        parser.add_argument("--people", type=int, default=2, help="how many people send them")

    def handle(self, *args: Any, people: int, **options: Any) -> None:
        cases = [
            Case(options["pdfs"], "book.pdf", _book(), _attach),
            Case(options["photos"], "photo.jpg", _photo(), _attach),
            Case(options["documents"], "ledger.txt", _ledger(), _keep),
            Case(options["lore"], "lore/world.jsonl", _lore(), _search_lore),
        ]
        if not asyncio.run(self.measure(cases, people)):
            raise CommandError(f"The aim is under {MAX_FIRST_WORD_SECONDS} s and {MAX_GROWTH_MB} MB, with every 201.")

    async def measure(self, cases: list[Case], people: int) -> bool:
        async with running_site({"first": 0.0, "next": 0.0}) as site:
            model = site.run("shell", "-c", _ADD_A_MODEL_THAT_SEES.format(port=site.model_port))
            bystander, *senders = [await ApiClient.new(site, f"person{n}", model=model) for n in range(people + 1)]
            await _first_word(bystander)
            await bystander.wait_for_worker()
            quiet = statistics.median([await _first_word(bystander) for _ in range(10)])
            self.stdout.write(f"no uploads: first word {quiet * 1000:.0f} ms")
            return all([await self.case(site, bystander, senders, case) for case in cases if case.times])

    async def case(self, site: Site, bystander: ApiClient, senders: list[ApiClient], case: Case) -> bool:
        count, name, data, send = case
        for sender in senders if send is _search_lore else ():
            body = json.dumps({"content": data.decode()}).encode()
            if await sender.status_of("PUT", f"/api/v1/agents/{sender.agent}/files/{name}", body) >= 400:
                raise CommandError("The lore book was refused.")
        web = _web_process(site)
        (web / "clear_refs").write_text("5")  # starts the peak afresh
        before, started = _megabytes(web, "VmRSS"), time.perf_counter()
        uploads = asyncio.gather(*(send(sender, name, data) for sender in islice(cycle(senders), count)))
        waits = []
        while not uploads.done():
            waits.append(await _first_word(bystander))
            await asyncio.sleep(0.2)
        growth, statuses = _megabytes(web, "VmHWM") - before, Counter(await uploads)
        self.stdout.write(
            f"{count} × {name} ({len(data) / 1e6:.1f} MB) in {time.perf_counter() - started:.1f} s, {dict(statuses)}: "
            f"first word {statistics.median(waits) * 1000:.0f} ms, at worst {max(waits) * 1000:.0f} ms of {len(waits)};"
            f" the web process grew by {growth:.0f} MB"
        )
        return max(waits) < MAX_FIRST_WORD_SECONDS and growth < MAX_GROWTH_MB and set(statuses) == {201}


async def _first_word(person: ApiClient) -> float:
    return (await person.say(await person.new_chat(), "Hi."))[0]


async def _attach(sender: ApiClient, name: str, data: bytes) -> int:
    """Sends a message with this file, and returns the answer's status."""
    path, body = await sender.new_chat(), {"content": "Read this.", "files": SimpleUploadedFile(name, data)}
    return await sender.status_of("POST", path, encode_multipart(BOUNDARY, body), MULTIPART_CONTENT)


async def _keep(sender: ApiClient, name: str, data: bytes) -> int:
    """Adds the file to the sender's library, under a name of its own."""
    body = encode_multipart(BOUNDARY, {"file": SimpleUploadedFile(f"{uuid4().hex}-{name}", data)})
    return await sender.status_of("POST", f"/api/v1/agents/{sender.agent}/documents/", body, MULTIPART_CONTENT)


async def _search_lore(sender: ApiClient, name: str, data: bytes) -> int:
    return await sender.status_of("POST", await sender.new_chat(), b'{"content": "Tell me of the realm."}')


def _web_process(site: Site) -> Path:
    children = Path(f"/proc/{site.pid}/task/{site.pid}/children").read_text().split()
    folders = (Path("/proc", pid) for pid in children)
    return next(folder for folder in folders if b"\0web\0" in (folder / "cmdline").read_bytes())


def _megabytes(process: Path, figure: str) -> float:
    return int(re.findall(rf"{figure}:\s*(\d+)", (process / "status").read_text())[0]) * 1024 / 1e6


def _book() -> bytes:
    return pdf_of([f"Line {line} of page {page}, in a long, long book." for line in range(40)] for page in range(1000))


def _ledger() -> bytes:
    return " ".join(f"Item{number} went to shelf{number * 7}." for number in range(30_000)).encode()


def _lore() -> bytes:
    keys = (f"/realm{number}\\w+/i" for number in range(lorebooks.MAX_PATTERNS))
    entries = [lorebooks.LoreEntry(keys=[key], content="A realm.") for key in keys]
    return lorebooks.render(lorebooks.Book(entries=entries)).encode()


def _photo() -> bytes:
    Image.new("RGB", (8000, 8000), "teal").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()
