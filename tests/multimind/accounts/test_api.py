import pytest
from django.test import Client
from django.utils import timezone, translation
from rest_framework.response import Response
from rest_framework.test import APIClient, APIRequestFactory
from rest_framework.views import APIView

from multimind.accounts import keys
from multimind.accounts.models import ApiKey, User
from tests.multimind.accounts.steps import sign_in, signed_in_as

ME = "/api/v1/me/"


class Probe(APIView):
    def get(self, request):
        with_preferences = [translation.get_language(), timezone.get_current_timezone_name()]
        translation.deactivate()
        timezone.deactivate()
        return Response([request.auth.agent_id, *with_preferences])


def probe(user, agent_id=None, **attributes):
    secret = keys.key_create(user=user, name="Probe", agent_id=agent_id)[1]
    view = type("View", (Probe,), attributes).as_view()
    return view(APIRequestFactory().get("/", headers={"Authorization": f"Bearer {secret}"}))


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer mm-wrong", "Bearer 密钥", "Basic YW5uOng="])
def test_no_key_or_a_wrong_one_is_401(db, header):
    response = APIClient().get(ME, headers={"Authorization": header} if header else {})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_key_is_shown_once_stored_hashed_and_revoked(api):
    made = api.post("/api/v1/keys/", {"name": "Laptop"}).json()
    client = APIClient(headers={"Authorization": f"Bearer {made['key']}"})
    assert client.get(ME).json()["username"] == "ann"
    listing = api.get("/api/v1/keys/")
    assert made["key"] not in f"{listing.text} {list(ApiKey.objects.values())}"
    assert listing.json()["results"][0]["last_used_at"]
    api.delete(f"/api/v1/keys/{made['id']}/")
    assert client.get(ME).status_code == 401


def test_nobody_revokes_anothers_key(api, client, ann, bo):
    key = keys.key_create(user=bo, name="Bo's")[0]
    client.force_login(ann)
    assert api.delete(f"/api/v1/keys/{key.pk}/").status_code == 404
    assert client.post(f"/settings/keys/{key.pk}/revoke/").status_code == 404


def test_too_many_keys_are_refused_with_the_reason(api, monkeypatch):
    monkeypatch.setattr(keys, "MAX_KEYS", 1)
    api.post("/api/v1/keys/", {"name": "One"})
    assert "Revoke one" in api.post("/api/v1/keys/", {"name": "Two"}).json()["detail"]


def test_an_agents_key_opens_only_the_views_that_allow_it(ann, agent, keyed):
    client = keyed(ann, agent_id=agent.pk)
    assert [client.get(ME).status_code, client.post("/api/v1/keys/", {"name": "Wider"}).status_code] == [403, 403]
    assert probe(ann, agent.pk, allows_agent_keys=True).data[0] == agent.pk


def test_a_deactivated_persons_key_stops_working(ann, keyed):
    client = keyed(ann)
    User.objects.update(is_active=False)
    assert client.get(ME).status_code == 401


def test_a_locked_person_reaches_only_the_views_that_allow_it(ann):
    User.objects.update(locked=True)
    assert [probe(ann).status_code, probe(ann, allowed_when_locked=True).status_code] == [403, 200]


@pytest.mark.parametrize("from_a_proxy", [{}, {"Authorization": "Basic YW5uOnByb3h5"}])
def test_a_session_opens_the_api_and_its_writes_need_the_csrf_token(ann, from_a_proxy):
    client = Client(enforce_csrf_checks=True, headers=from_a_proxy)
    client.force_login(ann)
    assert client.get(ME).status_code == 200
    assert client.patch(ME, {}, "application/json").status_code == 403
    assert client.patch(ME, {}, "application/json", headers={"Authorization": "Bearer"}).status_code == 401


def test_preferences_change_and_then_apply_to_requests(api, ann):
    assert api.get(ME).json()["language"] == "en"
    changes = {"language": "zh-hans", "timezone": "Asia/Shanghai", "memory_enabled": False, "quiet_from": "23:30:00"}
    answer = api.patch(ME, changes | {"username": "other", "administrator": True, "locked": True}).json()
    assert answer.items() >= (changes | {"username": "ann", "administrator": False, "locked": False}).items()
    assert probe(ann).data[1:] == ["zh-hans", "Asia/Shanghai"]


@pytest.mark.parametrize(
    ("field", "value"),
    [("timezone", "Mars/Base"), ("timezone", "../UTC"), ("language", "fr"), ("keep_days", 0), ("keep_days", 10**6)],
)
def test_a_bad_preference_is_refused_by_name(api, field, value):
    response = api.patch(ME, {field: value})
    assert (response.status_code, list(response.json())) == (400, [field])


def test_each_person_has_a_limit_per_minute(ann, bo, keyed, settings, monkeypatch):
    settings.API_REQUESTS_PER_MINUTE = 2
    monkeypatch.setattr("multimind.accounts.limits.time.time", lambda: 6045.0)
    answers = [keyed(ann).get(ME) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert answers[-1]["Retry-After"] == "15"
    assert keyed(bo).get(ME).status_code == 200
    monkeypatch.setattr("multimind.accounts.limits.time.time", lambda: 6060.0)
    assert keyed(ann).get(ME).status_code == 200


def test_devices_are_listed_and_signed_out_by_their_owner_only(api, api_as, bo):
    phone = Client(headers={"User-Agent": "Mozilla/5.0 (Linux; Android 15) Chrome/140.0 Mobile Safari/537.36"})
    sign_in(phone)
    (device,) = api.get("/api/v1/devices/").json()["results"]
    assert device["name"] == "Chrome on Android"
    assert api_as(bo).delete(f"/api/v1/devices/{device['id']}/").status_code == 404
    api.delete(f"/api/v1/devices/{device['id']}/")
    assert signed_in_as(phone) == ""


def test_options_is_not_offered(api):
    assert api.options("/api/v1/keys/").status_code == 405
