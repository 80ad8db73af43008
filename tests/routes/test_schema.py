"""The API against its own schema. SCHEMA_EXAMPLES raises the number of requests to each route."""

import os
import re

import pytest
import schemathesis
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from multimind.accounts.keys import key_create

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", "3"))
# These call whatever address a provider or server has, which here would be a made-up one.
CALLS_OUT = re.compile(r"admin/(providers/.*/(test|models)|(models|tool-servers)/.*/test|web-search/test)/")
LAST = ("/api/v1/deletion-requests/", "/api/v1/forgetting/", "/api/v1/admin/deletion-requests/")


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/conversations/{id}/messages/" in (tmp_path / "schema.yaml").read_text()


@pytest.mark.parametrize("administrator", [False, True])
def test_no_request_ends_in_a_server_error(anns, ann, bo, settings, administrator):
    settings.ALLOWED_HOSTS = ["*"]
    bo.is_staff = bo.is_superuser = administrator
    bo.save()
    headers = {"Authorization": f"Bearer {key_create(user=bo if administrator else ann, name='fuzz')[1]}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", get_wsgi_application(), headers=headers)
    operations = [result.ok() for result in schema.get_all_operations()]
    chosen = [o for o in operations if ("/admin/" in o.path) == administrator and not CALLS_OUT.search(o.path)]
    chosen.sort(key=lambda o: (o.method.upper() == "DELETE" or o.path.startswith(LAST), -len(o.path)))
    assert [failure for operation in chosen for failure in server_errors(operation, anns, headers)] == []


def server_errors(operation, ids, headers):
    found = []
    real = {name: ids[word] for word, name in re.findall(r"([\w-]+)/\{(\w*id|pk)\}", operation.path) if word in ids}

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)))
    def send(case):
        case.path_parameters = {**(case.path_parameters or {}), **real}
        if (response := case.call(headers=headers)).status_code >= 500:
            found.append(
                f"{response.status_code} {operation.label} {case.path_parameters} {case.query} {case.body!r:.300}"
            )

    send()
    return found[:1]
