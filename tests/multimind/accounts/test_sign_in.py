import re
import runpy
import time

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.test import Client
from django.urls import reverse

from multimind import config
from multimind.accounts.models import CacheEntry, OpenIDProvider
from multimind.accounts.people import password_path
from multimind.database.sealing import seal
from tests.multimind.accounts.steps import choose_password, set_policy, sign_in, sign_up, signed_in_as


def code_for(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def test_pages_ask_for_a_sign_in_and_then_return(client, ann):
    login = client.get("/settings/keys/").url
    assert client.post(login, {"login": "ANN", "password": "correct horse"}).url == "/settings/keys/"


def test_wrong_passwords_are_limited_in_rows_that_name_nobody(ann):
    for _ in range(5):
        sign_in(Client(), password="wrong")
    assert "Too many failed" in sign_in(Client()).text
    keys = CacheEntry.objects.values_list("cache_key", flat=True)
    assert keys
    assert all(re.fullmatch(":[0-9a-f]{64}", key) for key in keys)


def test_another_host_header_brings_no_new_guesses(ann):
    for port in range(1, 6):
        sign_in(Client(), password="wrong", headers={"Host": f"localhost:{port}"})
    assert "Too many failed" in sign_in(Client()).text


def test_a_name_typed_in_full_width_letters_signs_in(client, ann):
    sign_in(client, "ａｎｎ")
    assert signed_in_as(client) == "ann"


def test_a_new_secret_key_leaves_passwords_working_and_second_factors_shut(client, ann, bo, settings, caplog):
    OpenIDProvider.objects.create(name="Work", slug="work", client_id="site", sealed_secret=seal("hush"))
    TOTP.activate(ann, secret := generate_totp_secret())
    RecoveryCodes.activate(ann)
    settings.SECRET_KEY = "another key " * 5

    assert client.get("/accounts/login/").status_code == 200
    assert client.post(sign_in(client).url, {"code": code_for(secret)}).status_code == 200
    sign_in(other := Client(), "bo", "battery staple")

    assert [signed_in_as(client), signed_in_as(other)] == ["", "bo"]
    assert "secret key has changed" in caplog.text


@pytest.mark.parametrize("asked", ["zh", "zh-CN", "zh-TW,en;q=0.5", "zh-Hant-HK"])
def test_every_chinese_browser_gets_simplified_chinese_and_jobs_learn_of_it(client, ann, asked):
    headers = {"Accept-Language": asked}
    assert 'lang="zh-hans"' in client.get("/accounts/login/", headers=headers).text
    sign_in(client, headers=headers)
    ann.refresh_from_db()
    assert ann.language == "zh-hans"


def test_only_the_first_sign_in_takes_the_browsers_preferences(ann):
    for zone, language in [("Asia/Shanghai", "en"), ("Europe/Paris", "zh")]:
        client = Client(headers={"Accept-Language": language})
        client.cookies["time_zone"] = zone
        sign_in(client)
    ann.refresh_from_db()
    assert (ann.timezone, ann.language) == ("Asia/Shanghai", "en")


@pytest.mark.parametrize("way", ["signing in", "signing up", "a password link"])
def test_the_password_is_not_asked_for_again_until_five_minutes_have_passed(client, ann, settings, way):
    set_policy("open")
    ways = {
        "signing in": lambda: sign_in(client),
        "signing up": lambda: sign_up(client, "cy"),
        "a password link": lambda: choose_password(client, password_path(ann)),
    }
    ways[way]()
    pages = [reverse("privacy:erase-memory"), reverse("mfa_activate_totp")]
    assert [client.get(page).status_code for page in pages] == [200, 200]
    settings.ACCOUNT_REAUTHENTICATION_TIMEOUT = 0
    assert all(client.get(page).url.startswith(reverse("account_reauthenticate")) for page in pages)


def test_a_second_factor_is_set_up_stored_encrypted_and_then_asked_for(client, ann):
    sign_in(client)
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    client.post(reverse("mfa_activate_totp"), {"code": code_for(secret)})
    assert secret not in str(Authenticator.objects.get(type="totp").data)

    other = Client()
    challenge = sign_in(other).url
    other.post(challenge, {"code": "wrong"})
    assert signed_in_as(other) == ""
    other.post(challenge, {"code": code_for(secret)})
    assert signed_in_as(other) == "ann"


def test_a_recovery_code_works_once(ann):
    TOTP.activate(ann, generate_totp_secret())
    code = RecoveryCodes.activate(ann).get_unused_codes()[0]
    clients = [Client(), Client()]
    for client in clients:
        client.post(sign_in(client).url, {"code": code})
    assert [signed_in_as(client) for client in clients] == ["ann", ""]


def test_a_password_link_does_not_skip_the_second_factor(client, ann):
    TOTP.activate(ann, generate_totp_secret())
    assert choose_password(client, password_path(ann)).url == reverse("mfa_authenticate")
    assert signed_in_as(client) == ""


def test_the_console_has_no_sign_in_form_of_its_own(client, root):
    response = client.post("/admin/login/", {"username": "root", "password": "root's password"})
    assert response.url.startswith("/accounts/login/")
    assert signed_in_as(client) == ""


def test_a_password_is_reset_by_mail(client, ann, settings, mailoutbox):
    settings.SENDS_MAIL = True
    ann.email = "ann@example.org"
    ann.save()
    client.post("/accounts/password/reset/", {"email": ann.email})
    choose_password(client, re.search(r"http://\S+/key/\S+", mailoutbox[0].body)[0])
    assert signed_in_as(client) == "ann"


def test_a_mail_server_that_is_down_is_logged_and_breaks_no_page(client, ann, settings, monkeypatch, caplog):
    def refuse(*arguments):
        raise ConnectionRefusedError

    monkeypatch.setattr("django.core.mail.EmailMessage.send", refuse)
    settings.SENDS_MAIL = True
    ann.email = "ann@example.org"
    ann.save()
    assert client.post("/accounts/password/reset/", {"email": ann.email}).status_code == 302
    assert "Mail was not sent" in caplog.text


def test_without_mail_the_reset_page_points_to_an_administrator(client, db):
    assert "Ask an administrator" in client.get("/accounts/password/reset/").text


def test_mail_addresses_are_read(monkeypatch):
    def parse(address):
        monkeypatch.setattr(config, "EMAIL_URL", address)
        settings = runpy.run_path(config.__file__.replace("config.py", "settings.py"))
        names = ("HOST", "PORT", "HOST_USER", "HOST_PASSWORD", "USE_TLS", "USE_SSL")
        return tuple(settings[f"EMAIL_{name}"] for name in names)

    assert parse("smtp://a%40b:p%2Fw@mail.test") == ("mail.test", 587, "a@b", "p/w", True, False)
    assert parse("smtps://mail.test:4650") == ("mail.test", 4650, "", "", False, True)
