"""Agents' pictures. Each is drawn again as a small PNG, so nothing else in the upload is kept."""

import io

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from PIL import ImageOps

from identities.files import require_owner
from identities.models import Agent, Avatar
from multimind.accounts.models import User
from multimind.pictures import open_picture

SIZE = 256


def avatar_set(*, user: User, agent: Agent, picture: bytes | None) -> None:
    """Without a picture, the agent goes back to its emoji or initial."""
    require_owner(user, agent)
    with transaction.atomic():
        if picture is None:
            Avatar.objects.filter(agent=agent).delete()
        else:
            png = io.BytesIO()
            ImageOps.fit(open_picture(picture), (SIZE, SIZE)).save(png, "PNG")
            Avatar.objects.update_or_create(agent=agent, defaults={"png": png.getvalue()})
        agent.avatar_changed_at = None if picture is None else timezone.now()
        agent.save(update_fields=["avatar_changed_at"])


def avatar_response(agent: Agent) -> HttpResponse:
    """Pages put `avatar_changed_at` in its address, so a browser may keep it."""
    png = bytes(get_object_or_404(Avatar, agent=agent).png)
    return HttpResponse(png, content_type="image/png", headers={"Cache-Control": "private, max-age=86400"})
