"""Who gets in, and what nobody sees there."""

from uuid import uuid4

import pytest
from django.contrib import admin
from django.urls import reverse

from identities.profiles import profile_save
from memory.notes import notes_write
from multimind.console.api.urls import urlpatterns
from multimind.documents.writing import Writer
from multimind.llm import usage
from multimind.llm.models import ChatModel
from multimind.privacy.models import DeletionRequest
from tests.memory.turns import remember


@pytest.mark.parametrize("route", urlpatterns, ids=lambda route: route.name)
def test_every_route_is_for_administrators_alone(api, client, route):
    url = reverse(f"api:{route.name}", kwargs={name: uuid4() for name in route.pattern.converters})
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


def test_no_page_shows_what_anyone_said_or_is_remembered_by(console, ann, agent, provider):
    agent.published, agent.model = True, ChatModel.objects.create(provider=provider, name="small")
    agent.save()
    profile_save(by=Writer(ann), agent=agent, fields={"name": "Quokka"})
    notes_write(by=Writer(ann), agent=agent, notes={"Quokka": "Quokka"})
    remember(ann, agent, ("I keep a Quokka.", "A Quokka!"), embed=False)
    usage.record(ann.pk, agent.pk, provider.name, "small")
    DeletionRequest.objects.create(person_id=ann.pk, scope="memory")

    pages = {url: console.get(url, follow=True) for url in every_page()}

    assert pages[f"/admin/accounts/user/{ann.pk}/change/"].status_code == 200
    assert [url for url, page in pages.items() if "quokka" in page.text.lower()] == []
