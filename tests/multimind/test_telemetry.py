import subprocess
import sys

from multimind.llm import embedders

EMBED = "import django; django.setup(); from multimind.llm import embedders; embedders.current().embed_query('Hi')"


def test_the_embedders_runtime_makes_no_id_to_report_under(settings, tmp_path):
    embedders.fetch()
    home = tmp_path / "home"
    home.mkdir()
    environment = {
        "HOME": str(home),
        "DJANGO_SETTINGS_MODULE": "multimind.settings",
        "MULTIMIND_DATA_DIR": str(tmp_path / "data"),
        "MULTIMIND_CACHE_DIR": str(settings.CACHE_DIR),
    }

    subprocess.run([sys.executable, "-c", EMBED], env=environment, check=True)

    assert list(home.rglob("*")) == []
