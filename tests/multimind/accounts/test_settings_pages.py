import pytest
from allauth.usersessions.models import UserSession
from django.http import HttpResponse
from django.test import Client
from django.urls import include, path

from multimind import urls
from multimind.accounts.http import allowed_when_locked
from multimind.accounts.models import User
from tests.multimind.accounts.steps import sign_in, signed_in_as

locked_page = path("locked/", allowed_when_locked(lambda request: HttpResponse("Locked")), name="locked")
urlpatterns = [path("", include(([locked_page], "privacy"))), *urls.urlpatterns]


def test_saved_settings_hold_whatever_the_browser_prefers(client, ann):
    client.force_login(ann)
    form = {"language": "zh-hans", "timezone": "Asia/Shanghai", "quiet_from": "21:00", "quiet_until": "07:00"}
    form["initial-memory_enabled"] = "True"
    response = client.post("/settings/", form, follow=True, headers={"Accept-Language": "en"})
    assert 'lang="zh-hans"' in response.text
    ann.refresh_from_db()
    assert (ann.timezone, ann.memory_enabled, ann.quiet_from.hour) == ("Asia/Shanghai", False, 21)


def test_the_key_form_offers_only_ones_own_agents(client, bo, agent):
    client.force_login(bo)
    response = client.post("/settings/keys/", {"name": "Mine", "agent_id": agent.pk})
    assert "Pip" not in response.text
    assert not bo.api_keys.exists()


def test_other_devices_are_signed_out_but_never_someone_elses(client, ann, bo):
    laptop, stranger = Client(), Client()
    sign_in(laptop)
    sign_in(stranger, "bo", "battery staple")
    others = list(UserSession.objects.values_list("pk", flat=True))
    sign_in(client)
    client.post("/settings/security/sign-out/", {"device": [*others, "nonsense"]})
    assert [signed_in_as(each) for each in (client, laptop, stranger)] == ["ann", "", "bo"]


@pytest.mark.urls(__name__)
def test_a_locked_person_signs_in_sees_only_the_locked_page_and_signs_out(client, ann):
    User.objects.update(locked=True)
    sign_in(client)
    assert client.get("/settings/", follow=True).text == "Locked"
    assert client.get("/settings/", headers={"HX-Request": "true"})["HX-Redirect"] == "/locked/"
    assert client.get("/api/v1/me/").status_code == 403
    client.post("/accounts/logout/")
    assert signed_in_as(client) == ""
