"""The contract between `base.js` and the views that answer htmx."""

import pytest
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.template import engines
from django.urls import path
from playwright.sync_api import expect

from multimind import urls

pytestmark = pytest.mark.urls(__name__)

PAGE = """{% extends "base.html" %}{% block title %}Test{% endblock %}{% block content %}
<button hx-get="/rename/" hx-target="#dialog">Rename</button>
<button hx-post="/refuse/" hx-confirm="Really?" data-confirm-label="Go on">Try</button>
<button hx-get="/nowhere/">Lose</button>
{% endblock %}"""

DIALOG = """{% extends "_dialog.html" %}{% block title %}Rename it{% endblock %}{% block content %}
<form class="stack" hx-post="/rename/" hx-target="#dialog" novalidate>{{ form }}<button>Save</button></form>
{% endblock %}"""


class NameForm(forms.Form):
    name = forms.CharField(min_length=3)


def render(request, source, status=200, **context):
    return HttpResponse(engines["django"].from_string(source).render(context, request), status=status)


def rename(request):
    form = NameForm(request.POST or None)
    if form.is_valid():
        messages.success(request, f"Renamed to {form.cleaned_data['name']}.")
        return HttpResponse(status=204)
    return render(request, DIALOG, 422 if form.errors else 200, form=form)


urlpatterns = [
    path("page/", lambda request: render(request, PAGE)),
    path("rename/", rename),
    path("refuse/", lambda request: HttpResponse("Not today.", "text/plain", status=409)),
    *urls.urlpatterns,
]


@pytest.fixture
def page(page_as, ann):
    page = page_as(ann)
    page.goto("/page/")
    return page


def test_a_dialog_opens_shows_errors_and_closes_with_a_toast(page, check_accessibility):
    page.get_by_role("button", name="Rename").click()
    dialog = page.get_by_role("dialog", name="Rename it")
    dialog.get_by_label("Name").fill("x")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_contain_text("at least 3")
    expect(dialog.get_by_label("Name")).to_be_focused()
    check_accessibility(page)
    dialog.get_by_label("Name").fill("<b>Pip")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_be_hidden()
    expect(page.get_by_role("status")).to_contain_text("Renamed to <b>Pip.")
    expect(page.get_by_role("button", name="Rename")).to_be_focused()


def test_failures_become_toasts_and_leave_the_page_alone(page):
    page.get_by_role("button", name="Try").click()
    page.get_by_role("button", name="Go on").click()
    expect(page.get_by_role("status")).to_contain_text("Not today.")
    page.get_by_role("button", name="Lose").click()
    expect(page.get_by_role("status")).to_contain_text("That did not work.")
    expect(page.locator("main button", has_text="Lose")).to_be_visible()
