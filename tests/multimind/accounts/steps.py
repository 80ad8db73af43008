"""What a visitor does at the entrance."""

from django.contrib.auth import get_user

from multimind.accounts.models import SitePolicy

PASSWORD = "a long new password"


def sign_in(client, name="ann", password="correct horse", **options):
    return client.post("/accounts/login/", {"login": name, "password": password}, **options)


def sign_up(client, name):
    return client.post("/accounts/signup/", {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def choose_password(client, link):
    return client.post(client.get(link).url, {"password1": PASSWORD, "password2": PASSWORD})


def signed_in_as(client):
    return get_user(client).get_username()


def set_policy(sign_up):
    SitePolicy(pk=1, sign_up=sign_up).save()
