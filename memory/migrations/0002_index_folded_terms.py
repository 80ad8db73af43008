"""Indexes every turn again, since recall now folds accents and apostrophes, and takes fewer names for months."""

import struct
from collections import Counter, defaultdict
from typing import Any
from zoneinfo import ZoneInfo

from django.apps.registry import Apps
from django.db import migrations

from memory.dates import period_told_of
from memory.index.terms import terms

# The packed rows as they are at this point in the schema's history.
POSTING, CARD = struct.Struct("<IBB"), struct.Struct("<iiqHHhB?")
KEYWORD_BLOCK, DRAWER_BLOCK, OPENING = 2048, 512, 500


def index_again(apps: Any, schema_editor: object) -> None:
    for shelf in apps.get_model("memory", "Shelf").objects.select_related("user").iterator():
        for block in range(shelf.next_slot // KEYWORD_BLOCK + 1):
            index_block(apps, shelf, block)


def index_block(apps: Apps, shelf: Any, block: int) -> None:
    Drawer, Event, Keyword = (apps.get_model("memory", name) for name in ("Drawer", "Event", "Keyword"))
    slots = (block * KEYWORD_BLOCK, (block + 1) * KEYWORD_BLOCK - 1)
    postings: dict[str, bytes] = defaultdict(bytes)
    drawers: dict[int, bytes] = defaultdict(bytes)
    for event in Event.objects.filter(shelf=shelf, slot__range=slots).order_by("slot").iterator(200):
        said, replied = Counter(terms(event.said)), Counter(terms(event.replied))
        for term in said.keys() | replied.keys():
            postings[term] += POSTING.pack(event.slot, min(said[term], 255), min(replied[term], 255))
        card = card_of(event, said, replied, ZoneInfo(shelf.user.timezone))
        drawers[event.slot // DRAWER_BLOCK] += card
        if card != bytes(event.card):
            Event.objects.filter(pk=event.pk).update(card=card)

    Keyword.objects.filter(shelf=shelf, block=block).delete()
    rows = (Keyword(shelf=shelf, block=block, term=term, postings=packed) for term, packed in postings.items())
    Keyword.objects.bulk_create(rows, batch_size=5000)
    for number, cards in drawers.items():
        Drawer.objects.filter(shelf=shelf, block=number).update(cards=cards)


def card_of(event: Any, said: Counter[str], replied: Counter[str], zone: ZoneInfo) -> bytes:
    slot, thread, at, _said, _replied, *told, asks = CARD.unpack(event.card)
    if any(told) and event.created_at.year > 1:
        day = event.created_at.astimezone(zone).date()
        period = period_told_of("\n".join(filter(None, (event.said, event.replied)))[:OPENING], day)
        told = [(period.first - day).days, period.days] if period else [0, 0]
    return CARD.pack(slot, thread, at, min(said.total(), 65535), min(replied.total(), 65535), *told, asks)


class Migration(migrations.Migration):
    dependencies = [("memory", "0001_initial")]

    operations = [migrations.RunPython(index_again, migrations.RunPython.noop)]
