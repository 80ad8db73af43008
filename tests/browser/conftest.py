"""Debian's Chromium against a real ASGI server, which shares the test's database and settings.

    def test_something(page_as, ann, check_accessibility):
        page = page_as(ann, phone=True, dark=True, language="zh-CN")
        page.goto("/settings/")
        check_accessibility(page)

A script error, a missing static file or a breach of the content security policy fails the test.
"""

import os
import shutil
import socket
import threading
import time

import pytest
import uvicorn
from axe_playwright_python.sync_playwright import Axe
from django.db import connections
from django.test import Client
from playwright.sync_api import sync_playwright

from multimind.asgi import Site

CHROMIUM = ("chromium", "chromium-browser")
WIDE = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(results => results.violations)"

# Chromium and htmx log every refusal and lost connection, which tests cause on purpose.
EXPECTED_NOISE = (
    "Failed to load resource",
    "Blocked script execution",  # Playwright's own, in the frame of a preview
    "Response Status Error Code",
    "htmx:afterRequest",
    "htmx:sendAbort",
    "htmx:sendError",
)


@pytest.fixture(scope="package")
def playwright():
    # Playwright keeps an event loop in this thread, which Django would take for asynchronous code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright
        connections.close_all()


def launch(playwright, *programs):
    if not (executable := next(filter(None, map(shutil.which, programs)), None)):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Browser tests need Chromium on PATH: apt install chromium chromium-headless-shell")
    return playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="package")
def browser(playwright):
    """The headless shell has the same engine, and opens a page for a third of the processor time."""
    with launch(playwright, "chromium-headless-shell", *CHROMIUM) as browser:
        yield browser


@pytest.fixture
def full_browser(playwright):
    """For what the shell lacks, such as notifications."""
    with launch(playwright, *CHROMIUM) as browser:
        yield browser


@pytest.fixture
def site_url(browser, transactional_db, settings):
    settings.ALLOWED_HOSTS = ["127.0.0.1"]
    config = uvicorn.Config(Site(), lifespan="off", log_config=None, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page_as(browser, site_url, settings):
    """Opens a page in a browser of its own, signed in as that person, or as nobody for None."""
    contexts, problems = [], []

    def note_console(message):
        if message.type == "error" and not message.text.startswith(EXPECTED_NOISE):
            problems.append(message.text)

    def note_response(response):
        if response.status == 500 or (response.status == 404 and "/static/" in response.url):
            problems.append(f"{response.status} {response.url}")

    def open_page(user, *, phone=False, dark=False, language="en-GB", browser=browser, **options):
        context = browser.new_context(
            base_url=site_url,
            locale=language,
            color_scheme="dark" if dark else "light",
            reduced_motion="reduce",
            permissions=["clipboard-read", "clipboard-write"],
            **(PHONE if phone else WIDE) | options,
        )
        contexts.append(context)
        context.set_default_timeout(15_000)
        context.on("console", note_console)
        context.on("response", note_response)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        if user:
            client = Client()
            client.force_login(user)
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": site_url}])
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="package")
def check_accessibility():
    """Fails on axe-core's serious and critical findings."""
    script = Axe().axe_script

    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(script)
        findings = [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in page.evaluate(VIOLATIONS)
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not findings, "\n".join([page.url, *findings])

    return check
