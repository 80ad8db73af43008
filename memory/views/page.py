"""The memory page, and its timeline of events."""

from math import ceil
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import render

from identities.access import known_agent
from identities.agents.choices import agent_settings_of
from identities.models import Agent
from identities.profiles.visible import visible_profile_of
from memory import blocks, notes
from memory.events.embedding import embedding_progress
from memory.models import Event
from memory.recall.lookup import matching
from memory.views.facts import facts_context, reading_context
from memory.views.forms import TimelineForm
from memory.views.insights import insights_context
from multimind.accounts.http import SignedInRequest
from multimind.accounts.models import User
from multimind.versions.reading import load

NOTES_PER_PAGE = 30
EVENTS_PER_PAGE = 20
MAX_MATCHES = 200
CHART_HEIGHT = 48


def page(request: SignedInRequest, id: UUID) -> HttpResponse:
    user, agent = request.user, known_agent(request.user, id)
    standing = load(blocks.blocks_named(blocks.names_outside_conversations(user, agent), user=user, agent=agent))
    counts = Event.objects.activity(user, agent)
    busiest = max(counts.values()) or 1
    context = {
        "agent": agent,
        "profile": visible_profile_of(user, agent).entries,
        "blocks": [(block, blocks.LIMITS[block.name]) for block in standing],
        "notes": Paginator(notes.notes_of(user, agent).entries[::-1], NOTES_PER_PAGE).get_page(request.GET.get("page")),
        "progress": embedding_progress(user, agent),
        "first_day": min(counts),
        "bars": [(day, count, ceil(CHART_HEIGHT * count / busiest)) for day, count in counts.items()],
        "recent": sum(counts.values()),
        "chart_height": CHART_HEIGHT,
    }
    context |= facts_context(user, agent) | reading_context(user, agent)
    return render(request, "memory/page.html", context | insights_context(user, agent) | _events(user, agent, None))


def events(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    return render(request, "memory/_events.html", {"agent": agent} | _events(request.user, agent, request.GET))


def progress(request: SignedInRequest, id: UUID) -> HttpResponse:
    agent = known_agent(request.user, id)
    remembers = agent_settings_of(request.user, agent).remembers
    context = {"agent": agent, "progress": embedding_progress(request.user, agent), "remembers": remembers}
    return render(request, "memory/_progress.html", context)


def _events(user: User, agent: Agent, filters: QueryDict | None) -> dict[str, Any]:
    form = TimelineForm(filters or {})
    if not form.is_valid():
        return {"filters": form}
    query, start = form.cleaned_data["q"], form.cleaned_data["offset"] or 0
    end = start + EVENTS_PER_PAGE
    if query:
        found = matching(user, agent, query, limit=min(end + 1, MAX_MATCHES), **form.period)[start:]
    else:
        found = list(Event.objects.of(user, agent).within(**form.period)[start : end + 1])
    return {"filters": form, "events": found[:EVENTS_PER_PAGE], "more_from": len(found) > EVENTS_PER_PAGE and end}
