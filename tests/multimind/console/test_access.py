"""Who gets in, and what nobody sees there."""

from uuid import uuid4

import pytest
from django.urls import reverse

from multimind.console.api.urls import urlpatterns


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
