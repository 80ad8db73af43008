import pytest

from tests.site import new_site

PEOPLE = "SELECT string_agg(username, ' ' ORDER BY username) FROM accounts_user"
ERASE_BO = """
from multimind.privacy.erasure import erase
from multimind.privacy.models import Level
from multimind.privacy.scopes import Scope
erase(Scope(User.objects.get(username="bo"), Level.ACCOUNT))
"""
BACK_UP_THEN_ERASE_DI = """
from multimind.privacy.upkeep.backups import backup_run
User.objects.create_user("di")
backup_run(Backup())
""" + ERASE_BO.replace('"bo"', '"di"')


@pytest.fixture(scope="module")
def site():
    """A stopped site with a backup of Ann and Bo."""
    with new_site() as site:
        site.person("ann")
        site.person("bo")
        site.run("backup", site.folder / "backup")
        yield site


def test_a_command_stops_the_postgres_that_it_started(site):
    assert site.sql("SELECT 1") == "1"
    assert site.postgres_pid() is None


def test_a_backup_is_closed_to_other_users(site):
    assert (site.folder / "backup").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("spoil", [lambda data: b"hello", lambda data: data[:-200]], ids=["foreign", "cut short"])
def test_a_bad_file_changes_nothing(site, spoil):
    before = site.sql(PEOPLE)
    (site.folder / "bad").write_bytes(spoil((site.folder / "backup").read_bytes()))

    assert "nothing changed" in site.refusal("restore", site.folder / "bad")
    assert site.sql(PEOPLE) == before


def test_a_restore_brings_back_all_but_what_was_erased_since(site):
    site.person("cy")
    site.run("shell", "-c", ERASE_BO)
    (site.data_dir / "erasures.jsonl").unlink()  # as if the erasure had been made on another machine

    site.run("restore", site.folder / "backup")

    assert site.sql(PEOPLE) == "ann"


def test_a_running_site_can_be_backed_up_but_not_restored(site):
    server = site.serve()
    socket_dir = site.sql("SHOW unix_socket_directories").strip('"')
    other_machine = {
        "MULTIMIND_DATA_DIR": str(site.folder / "other"),
        "DATABASE_URL": f"postgres://multimind@/multimind?host={socket_dir}",
    }

    site.run("backup", site.folder / "live")

    assert "already running" in site.refusal("restore", site.folder / "live")
    assert "every machine" in site.refusal("restore", site.folder / "live", **other_machine)
    server.stop()


def test_on_a_new_machine_the_ledger_beside_the_backups_keeps_the_erased_erased(site):
    site.run("shell", "-c", BACK_UP_THEN_ERASE_DI)
    [backup] = (site.data_dir / "backups").glob("*.backup")

    with new_site() as elsewhere:
        assert "repeated from the ledger: 1" in elsewhere.attempt("restore", backup).stderr
        people = elsewhere.sql(PEOPLE).split()

    assert "ann" in people and "di" not in people
