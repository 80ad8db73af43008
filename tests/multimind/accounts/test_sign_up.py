from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from multimind.accounts.invitations import first_administrator_path
from multimind.accounts.keys import key_use
from multimind.accounts.models import Invitation, User
from tests.multimind.accounts.steps import choose_password, set_policy, sign_up, signed_in_as

pytestmark = pytest.mark.django_db


def test_the_printed_link_creates_one_administrator(client):
    path, rival = first_administrator_path(), Client()
    assert first_administrator_path() == path
    client.get(path)
    rival.get(path)
    sign_up(client, "张三")
    sign_up(rival, "late")
    assert list(User.objects.values_list("username", "is_superuser", "is_staff")) == [("张三", True, True)]
    assert signed_in_as(client) == "张三"
    assert first_administrator_path() is None


def test_the_printed_link_dies_when_an_administrator_is_made_otherwise(client):
    path = first_administrator_path()
    call_command("createuser", "root", "--admin", stdout=StringIO())
    assert client.get(path).status_code == 404


def test_arriving_first_makes_nobody_an_administrator(client):
    first_administrator_path()
    set_policy("open")
    sign_up(client, "early")
    assert not User.objects.get().is_staff


@pytest.mark.parametrize(
    ("policy", "invited", "admitted"),
    [("invitation", True, True), ("invitation", False, False), ("open", False, True), ("closed", True, False)],
)
def test_sign_up_follows_the_policy(client, policy, invited, admitted):
    if invited:
        client.get(Invitation.objects.create().path)
    set_policy(policy)
    sign_up(client, "new")
    assert User.objects.filter(username="new", is_staff=False).exists() == admitted


def test_an_invitation_admits_as_many_as_it_says():
    invitation, visitors = Invitation.objects.create(uses_left=2), [Client() for _ in range(3)]
    for visitor in visitors:
        visitor.get(invitation.path)
    for number, visitor in enumerate(visitors):
        sign_up(visitor, f"guest{number}")
    assert User.objects.count() == 2
    assert not Invitation.objects.exists()


def test_an_expired_invitation_says_so(client):
    response = client.get(Invitation.objects.create(expires_at=timezone.now() - timedelta(seconds=1)).path)
    assert "no longer works" in response.text


@pytest.mark.parametrize("name", ["ANN", "ａｎｎ"])
def test_a_taken_name_is_refused_and_spends_no_invitation(client, ann, name):
    client.get(Invitation.objects.create().path)
    assert "username" in sign_up(client, name).context["form"].errors
    assert Invitation.objects.get().uses_left == 1


def test_createuser_prints_a_password_link_and_then_the_key(client):
    call_command("createuser", "cy", "--api-key", stdout=(output := StringIO()))
    lines = output.getvalue().splitlines()
    assert key_use(lines[-1]).user.username == "cy"
    choose_password(client, lines[1])
    assert signed_in_as(client) == "cy"
    assert "no longer works" in Client().get(lines[1]).text


@pytest.mark.parametrize(("name", "reason"), [("Ann", "taken"), ("two words", "valid username"), ("", "blank")])
def test_createuser_names_what_is_wrong(ann, name, reason):
    with pytest.raises(CommandError, match=reason):
        call_command("createuser", name)
