import json
import logging

import pytest
from django.urls import include, path

from multimind.logs import JSONFormatter, TextFormatter

SECRET = "lisbon"


def broken(request, name):
    try:
        int(name)
    except ValueError as error:
        raise KeyError(name) from error


urlpatterns = [path("notes/<name>/", broken), path("", include("multimind.urls"))]


@pytest.fixture(params=[TextFormatter, JSONFormatter])
def log(request, caplog):
    caplog.handler.setFormatter(request.param())
    return caplog


@pytest.mark.urls(__name__)
def test_a_failed_request_is_logged_by_route_type_and_stack(log, client, settings):
    settings.MIDDLEWARE = []
    client.raise_request_exception = False

    client.get(f"/notes/{SECRET}/?q={SECRET}")

    for expected in ("GET /notes/<name>/ 500", "in broken", "ValueError", "KeyError"):
        assert expected in log.text
    assert SECRET not in log.text


def test_an_exception_passed_as_an_argument_shows_only_its_type(log):
    logging.getLogger("library").warning("Gave up after %d tries: %s", 3, ValueError(SECRET))

    assert "Gave up after 3 tries: ValueError" in log.text
    assert SECRET not in log.text


def test_a_job_is_logged_without_its_arguments(log):
    extra = {"job": {"id": 7, "task_name": "archive", "task_kwargs": {"text": SECRET}}, "action": "job_error"}

    logging.getLogger("procrastinate.worker").error(f"Job archive[7](text={SECRET}) failed", extra=extra)

    assert "archive[7] job_error" in log.text
    assert SECRET not in log.text


def test_a_json_entry_is_one_line(caplog):
    caplog.handler.setFormatter(JSONFormatter())

    logging.getLogger("multimind").error("two\nlines", exc_info=ValueError())

    assert [json.loads(line)["message"] for line in caplog.text.splitlines()] == ["two\nlines"]
