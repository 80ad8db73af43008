from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from identities.access import known_agent
from identities.views.forms import posted_number
from identities.views.history import history_page
from memory import blocks
from memory.models import Block
from memory.views.saved import tell_saved
from multimind.accounts.http import SignedInRequest
from multimind.errors import Conflict, explain
from multimind.text import storable
from multimind.versions.diffs import line_changes
from multimind.versions.writing import Writer


@require_POST
def save(request: SignedInRequest, id: UUID, name: str) -> HttpResponse:
    agent = known_agent(request.user, id)
    block = blocks.standing_block(name, user=request.user, agent=agent)
    text, version = storable(request.POST.get("content", "")), posted_number(request.POST, "version")

    def answer(status: int, version: int, **problem: Any) -> HttpResponse:
        context = {"agent": agent, "core": block, "limit": blocks.LIMITS[name], "text": text, "version": version}
        return render(request, "memory/_block.html", context | problem, status=status)

    try:
        saved = blocks.block_set(by=Writer(request.user), agent=agent, name=name, content=text, version=version)
    except Conflict:
        return answer(409, block.version, stale=True, changes=list(line_changes(block.current.text, text)))
    except ValidationError as error:
        return answer(400, version, error=explain(error))
    tell_saved(request, agent, is_memory=name == Block.Name.HUMAN)
    return answer(200, saved.number)


def history(request: SignedInRequest, id: UUID, name: str) -> HttpResponse:
    agent = known_agent(request.user, id)
    block = blocks.standing_block(name, user=request.user, agent=agent, with_history=True)
    restore = partial(blocks.block_restore, by=Writer(request.user), agent=agent, name=name)
    then = reverse("memory:page", args=[id])
    return history_page(request, "memory/block_history.html", block, restore, then, agent=agent, core=block)
