import json
from datetime import timedelta

import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from allauth.socialaccount.models import SocialAccount
from allauth.usersessions.models import UserSession
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.utils import timezone

from multimind.accounts.administration import password_link_make
from multimind.accounts.models import CacheEntry, Invitation, User
from multimind.accounts.tasks import sweep
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope
from multimind.privacy.stores import AccountStore
from tests.multimind.accounts.steps import sign_in, signed_in_as


@pytest.fixture
def quilla(root, keyed):
    """Someone who has used every part of an account."""
    user = User.objects.create_user("quilla", "quilla@example.org", "correct horse")
    EmailAddress.objects.create(user=user, email=user.email)
    SocialAccount.objects.create(user=user, provider="work", uid="7", extra_data={"preferred_username": "quilla"})
    sign_in(client := Client(), "quilla")
    client.post("/accounts/reauthenticate/", {"password": "wrong"})
    TOTP.activate(user, generate_totp_secret())
    sign_in(Client(), "quilla")
    keyed(user).get("/api/v1/me/")
    password_link_make(by=root, user=user)
    return user


def tables_with(text):
    with connection.cursor() as cursor:

        def holds(table):
            cursor.execute(f"SELECT EXISTS (SELECT FROM {table} AS row WHERE row::text LIKE %s)", [f"%{text}%"])
            return cursor.fetchone()[0]

        return set(filter(holds, connection.introspection.table_names()))


def test_erasing_an_account_leaves_its_name_in_no_table(quilla, client, bo):
    sign_in(client, "bo", "battery staple")
    assert {"accounts_requestcount", "accounts_cacheentry"} <= tables_with(quilla.pk)
    assert erase(Scope(quilla, Level.ACCOUNT)).receipt["remaining"] == 0
    assert tables_with("quilla") == set()
    assert tables_with(quilla.pk) == {"privacy_erasure", "django_admin_log"}
    assert (Session.objects.count(), signed_in_as(client)) == (1, "bo")


def test_erasing_one_agent_leaves_the_account(quilla, agent):
    assert list(AccountStore().holdings(Scope(quilla, Level.AGENT, agent.pk))) == []


def test_the_export_describes_the_account_without_its_secrets(quilla):
    (file,) = AccountStore().export(quilla)
    text = b"".join(file.chunks).decode()
    account = json.loads(text)
    assert [account["username"], len(account["api_keys"]), len(account["devices"])] == ["quilla", 1, 1]
    secrets = [quilla.password, quilla.api_keys.get().digest, UserSession.objects.get().session_key, "secret"]
    assert not [secret for secret in secrets if secret in text]


def test_the_sweep_takes_only_what_has_run_out(quilla):
    Invitation.objects.create()
    models = [Session, UserSession, CacheEntry, Invitation]
    sweep(0)
    assert all(model.objects.exists() for model in models)
    past = timezone.now() - timedelta(seconds=1)
    Session.objects.update(expire_date=past)
    CacheEntry.objects.update(expires=past)
    Invitation.objects.update(expires_at=past)
    sweep(0)
    assert not any(model.objects.exists() for model in models)
