import jwt
import pytest
from allauth.usersessions.models import UserSession
from cryptography.hazmat.primitives.asymmetric import ec
from django.test import Client
from django.utils.http import urlsafe_base64_decode

from chat.reminders.models import PushSubscription, Reminder
from multimind.errors import OutsideError
from multimind.privacy.models import Source
from tests import push_service
from tests.chat.test_reminders import time_passes

URL = "/api/v1/push-subscriptions/"


@pytest.fixture
def service(settings):
    settings.PUSH_HOSTS = ["127.0.0.1"]
    with push_service.running() as service:
        yield service


@pytest.fixture
def subscribed(api, chat, service):
    """The address of a subscription, with a daily reminder waiting."""
    chat.use("set_reminder", at="2100-01-01T09:00", message="吃 metformin", repeat="daily")
    response = api.post(URL, service.subscription)
    assert response.status_code == 201, response.data
    return f"{URL}{response.data['id']}/"


def sign_in(client, username="ann", password="correct horse"):
    assert client.post("/accounts/login/", {"login": username, "password": password}).status_code == 302
    return client


@pytest.fixture
def browser(transactional_db, ann, service):
    client = sign_in(Client())
    assert client.post(URL, service.subscription, "application/json").status_code == 201
    return client


def test_a_reminder_is_pushed_without_its_words_until_they_are_allowed(api, chat, subscribed, service):
    time_passes()
    assert api.patch(subscribed, {"with_words": True}).data["with_words"]
    time_passes()
    without, worded = service.messages
    assert "metformin" not in str(without) and without["url"] == f"/chat/{chat.id}/"
    assert worded["body"] == "吃 metformin" and worded["tag"] != without["tag"]
    assert len({len(body) for _headers, body in service.received}) == 1

    assert [each["times"] for each in api.get("/api/v1/told/").data["results"] if each["kind"] == "push_service"] == [2]
    api.delete(chat.url)
    assert len(api.get("/api/v1/receipts/").data["results"][0]["beyond_reach"]["notifications"]) == 1


def test_a_push_is_signed_with_the_key_that_browsers_are_given(api, subscribed, service):
    time_passes()
    [(headers, _body)] = service.received
    token, key = (part.partition("=")[2] for part in headers["Authorization"].removeprefix("vapid ").split(", "))
    assert key == api.get("/api/v1/push-key/").data["key"] and headers["Content-Encoding"] == "aes128gcm"
    public = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), urlsafe_base64_decode(key))
    assert jwt.decode(token, public, ["ES256"], audience=service.url)["sub"]


def test_the_longest_reminder_fits_and_one_that_is_kept_local_has_no_words(api, subscribed, service):
    api.patch(subscribed, {"with_words": True})
    Reminder.objects.update(message="🐝\u0301" * 500)
    time_passes()
    Source.objects.update(kept_local=True)
    time_passes()
    assert ["🐝" in each["body"] for each in service.messages] == [True, False]
    assert len({len(body) for _headers, body in service.received}) == 1


def test_a_browser_that_is_gone_is_dropped(subscribed, service):
    service.status = 410
    time_passes()
    assert not PushSubscription.objects.exists()


@pytest.mark.parametrize("status", [307, 503])
def test_a_push_that_is_not_taken_fails_its_job_and_the_reminder_still_arrives(chat, subscribed, service, status):
    service.status = status
    with pytest.raises(OutsideError):
        time_passes()
    assert len(service.received) == 1 and "metformin" in chat.texts()[-1] and PushSubscription.objects.exists()


def test_nothing_is_pushed_to_a_private_address_that_the_operator_has_not_named(api, subscribed, service, settings):
    settings.PUSH_HOSTS = []
    secure = service.url.replace("http:", "https:")
    for endpoint in (service.url, secure, "nonsense", "https://", "https://["):
        assert "endpoint" in api.post(URL, service.subscription | {"endpoint": endpoint}).data
    PushSubscription.objects.update(endpoint=secure)
    with pytest.raises(OutsideError, match="not a public one"):
        time_passes()
    assert service.received == []


@pytest.mark.parametrize("wrong", [{"p256dh": "AAAA"}, {"auth": "AAAA"}, {"auth": "蜂"}])
def test_wrong_keys_are_refused(api, service, wrong):
    response = api.post(URL, service.subscription | {"keys": service.subscription["keys"] | wrong})
    assert response.status_code == 400 and "keys" in response.data


def test_subscribing_twice_is_one_subscription_and_it_can_be_stopped(api, subscribed, service):
    api.post(URL, service.subscription)
    assert len(api.get(URL).data["results"]) == 1 and api.delete(subscribed).status_code == 204
    time_passes()
    assert service.received == []


def test_signing_out_stops_a_browser(browser):
    assert browser.get(URL).json()["results"][0]["is_this_browser"]
    browser.post("/accounts/logout/")
    assert not PushSubscription.objects.exists()


def test_a_subscription_outlasts_its_sign_in_until_someone_else_signs_in_there(browser, bo, settings):
    del browser.cookies[settings.SESSION_COOKIE_NAME]
    UserSession.objects.all().delete()
    sign_in(browser)
    assert PushSubscription.objects.get().device == UserSession.objects.get()
    del browser.cookies[settings.SESSION_COOKIE_NAME]
    sign_in(browser, "bo", "battery staple")
    assert not PushSubscription.objects.exists()


def test_signing_a_device_out_from_elsewhere_stops_it(api, browser):
    assert api.delete(f"/api/v1/devices/{UserSession.objects.get().pk}/").status_code == 204
    assert not PushSubscription.objects.exists()


def test_a_new_password_stops_the_other_browsers(browser):
    passwords = {"oldpassword": "correct horse", "password1": "a much longer one", "password2": "a much longer one"}
    sign_in(Client()).post("/accounts/password/change/", passwords)
    assert not PushSubscription.objects.exists()
