import pytest

from multimind.system import data_dir, environment
from tests.site import new_site


@pytest.fixture
def site():
    with new_site() as site:
        yield site


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://ann:hunter2@localhost/minds"),
        ("DATABASE_URL", "postgres://ann:hunter2@localhost:port/minds"),
        ("MULTIMIND_CONTEXT_TOKENS", "32k"),
        ("MULTIMIND_EMAIL_URL", "mail.test"),
        ("MULTIMIND_EMAIL_URL", "http://mail.test:25"),
        ("MULTIMIND_EMAIL_URL", "smtp://mail.test:port"),
        ("MULTIMIND_EMAIL_URL", "smtp://"),
        ("MULTIMIND_DEBUG", "perhaps"),
        ("MULTIMIND_EMAIL_URL", "ann:hunter2@localhost"),
        ("MULTIMIND_LOG_FORMAT", "xml"),
        ("MULTIMIND_SECRET_KEY", "hunter2"),
        ("MULTIMIND_URL", "minds.example.org"),
        ("MULTIMIND_URL", "https://example.org/minds"),
        ("OPENAI_API_KEY_FILE", "/no/such/file"),
    ],
)
def test_a_malformed_setting_is_named_in_one_line_without_its_secret(site, name, value):
    line = site.refusal("serve", "--port", 0, **{name: value})

    assert name in line
    assert "hunter2" not in line


def test_an_unreachable_database_is_named_without_its_password(site):
    line = site.refusal("serve", "--port", 0, DATABASE_URL=f"postgres://ann:hunter2@/minds?host={site.folder}")

    assert "DATABASE_URL" in line
    assert "hunter2" not in line


def test_a_command_that_needs_no_database_writes_nothing(site):
    site.run("check")

    assert not site.data_dir.exists()


def test_a_secret_can_come_from_a_file(monkeypatch, tmp_path):
    (tmp_path / "key").write_text("hunter2\n")
    monkeypatch.setenv("SOME_KEY_FILE", str(tmp_path / "key"))

    assert environment.secret("SOME_KEY") == "hunter2"


def test_the_first_secret_key_stored_is_the_one_that_stays(tmp_path):
    first, second = (data_dir.read_or_invent_secret_key(tmp_path) for _ in range(2))

    assert first != second
    assert [data_dir.keep_secret_key(tmp_path, key) for key in (first, second)] == [first, first]
    assert data_dir.read_or_invent_secret_key(tmp_path) == first
