"""Who gets in, and what nobody sees there."""

from uuid import uuid4

import pytest
from django.contrib import admin
from django.urls import reverse

from chat.imports.models import Import
from chat.models import Conversation, StoredFile
from identities.models import Agent
from identities.profiles.services import profile_save
from memory.notes import notes_write
from multimind import reference
from multimind.accounts.keys import key_create
from multimind.console.api.urls import urlpatterns
from multimind.llm.models import ChatModel
from multimind.privacy.deletions import deletion_request
from multimind.privacy.models import DeletionRequest, Level
from multimind.versions.writing import Writer
from tests.jobs import run_jobs
from tests.memory.turns import remember
from tests.usage import spend


@pytest.mark.parametrize("route", urlpatterns, ids=lambda route: str(route.pattern))
def test_every_route_is_for_administrators_alone(api, client, route):
    url = f"/api/v1/{route.pattern}".replace("<uuid:pk>", str(uuid4()))
    assert {api.generic(method, url).status_code for method in ("GET", "POST", "PATCH", "DELETE")} == {403}
    assert client.get(url).status_code == 401


def test_other_people_cannot_open_the_pages(client, ann, provider, model):
    client.force_login(ann)
    own = [f"llm/provider/{provider.pk}/{action}/" for action in ("test", "models")]
    for page in ["", "usage/", "jobs/", "jobs/retry/", "jobs/discard/", *own]:
        assert client.post(f"/admin/{page}", follow=True).status_code == 403
    assert not model.headers


def test_the_admins_own_form_signs_nobody_in(client, root):
    root.set_password("correct horse")
    root.save()
    response = client.post("/admin/login/", {"username": "root", "password": "correct horse"})
    assert response.url.startswith(reverse("account_login"))
    assert "_auth_user_id" not in client.session


def every_page():
    yield from ("/admin/", "/admin/usage/", "/admin/jobs/")
    for model in admin.site._registry:
        listing = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        yield from (f"/admin/{model._meta.app_label}/", listing, f"{listing}add/")
        for pk in model._default_manager.values_list("pk", flat=True):
            yield from (f"{listing}{pk}/{page}/" for page in ("change", "history", "delete"))


def every_listing_of_the_api():
    return [route for route in reference.document()["paths"] if "/admin/" in route and "{" not in route]


def speak_of_quokkas(user, agent):
    """Leaves the word in each kind of thing that a person writes, uploads or is remembered by."""
    profile_save(by=Writer(user), agent=agent, fields={"name": "Quokka"})
    notes_write(by=Writer(user), agent=agent, notes={"Quokka": "Quokka"})
    (turn,) = remember(user, agent, ("I keep a Quokka.", "A Quokka!"), embed=False)
    conversation = Conversation.objects.create(agent=agent, title="Quokka", title_author=user)
    conversation.memberships.create(user=user)
    message = conversation.messages.create(
        user=user, source_id=turn.source_id, position=0, role="user", content="Quokka", error="Quokka"
    )
    file = StoredFile.objects.create(user=user, data=b"Quokka")
    message.attachments.create(name="Quokka.txt", media_type="text/plain", file=file, text="Quokka")
    conversation.summaries.create(through=message, text="Quokka")
    Import.objects.create(user=user, status="failed", file_name="Quokka.zip", error="Quokka")
    key_create(user=user, name="Quokka")


def test_no_page_shows_what_anyone_said_or_is_remembered_by(console, ann, bo, agent, provider):
    agent.published, agent.model = True, ChatModel.objects.create(provider=provider, name="small")
    agent.save()
    private = Agent.objects.create(owner=bo, name="Quokka")
    speak_of_quokkas(ann, agent)
    speak_of_quokkas(bo, private)
    spend(ann, agent.pk, provider.name, "small")
    done = deletion_request(user=bo, scope=Level.AGENT, agent_id=private.pk)
    run_jobs()
    DeletionRequest.objects.create(person_id=ann.pk, scope="memory")

    pages = {url: console.get(url, follow=True) for url in [*every_page(), *every_listing_of_the_api()]}

    assert DeletionRequest.objects.get(pk=done.pk).receipt
    for url in (f"/admin/accounts/user/{ann.pk}/change/", f"/admin/privacy/deletionrequest/{done.pk}/change/"):
        assert pages[url].status_code == 200
    assert pages["/api/v1/admin/people/"].status_code == 200
    assert [url for url, page in pages.items() if "quokka" in page.text.lower()] == []
