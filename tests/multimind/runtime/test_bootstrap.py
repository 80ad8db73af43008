"""The first `./run`, with a script in place of pip."""

import sys

import pytest

from multimind.runtime import bootstrap

PIP = """
import sys
for number in range(500):
    print(f"Collecting package{number}")
print("Installing collected packages: all of them")
sys.exit(%r)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    (tmp_path / "python").touch()
    monkeypatch.setattr(bootstrap, "VENV", tmp_path)
    monkeypatch.setattr(bootstrap, "PYTHON", tmp_path / "python")

    def install(error=None):
        monkeypatch.setattr(bootstrap, "_installer", lambda: [sys.executable, "-c", PIP % error])
        bootstrap.install(["main"])

    return install


def test_it_shows_a_few_lines_of_progress_and_only_once(install, capfd):
    install()
    install()
    assert capfd.readouterr().out.splitlines()[1:] == [
        "  Downloading...",
        "  Unpacking...",
        "The packages are installed.",
    ]


def test_a_failure_shows_the_installers_last_words(install, tmp_path):
    with pytest.raises(SystemExit, match="No wheel for this machine"):
        install("No wheel for this machine")
    assert not (tmp_path / "installed-main").exists()
