"""The site's database, private or external, as the command line reaches it without Django."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from multimind import config
from multimind.system import data_dir
from multimind.system.output import OperatorError
from multimind.system.postgres import programs
from multimind.system.postgres.cluster import Cluster

CONNECT_SECONDS = 10
SERVING_APPLICATION_NAME = "multimind serve"

_cluster = Cluster(config.DATA_DIR, config.CACHE_DIR)


@contextmanager
def available() -> Iterator[None]:
    """Within this block the data directory and secret key exist, and the database answers."""
    data_dir.make(config.DATA_DIR)
    if not config.GIVEN_SECRET_KEY:
        config.SECRET_KEY = data_dir.keep_secret_key(config.DATA_DIR, config.SECRET_KEY)
    if config.EXTERNAL_DATABASE_URL:
        _external_major()
        yield
    else:
        with _cluster.running():
            yield


def revive() -> None:
    """Starts the private Postgres again if it has died."""
    if not config.EXTERNAL_DATABASE_URL:
        _cluster.ensure_running()


def program(name: str) -> Path:
    """The client program that matches the server."""
    major = (not config.EXTERNAL_DATABASE_URL and _cluster.major()) or _external_major()
    return programs.client(config.CACHE_DIR, name, major)


def start_client(name: str, *arguments: str | Path, **options: Any) -> subprocess.Popen:
    """Runs a client on the site's database. The password goes by the environment, which `ps` does not show."""
    url, environment = config.DATABASE_URL, dict(os.environ, PGCLIENTENCODING="UTF8")
    if password := urlsplit(url).password:
        url = url.replace(f":{password}@", "@", 1)
        environment["PGPASSWORD"] = unquote(password)
    return subprocess.Popen([program(name), f"--dbname={url}", *arguments], env=environment, **options)


def _external_major() -> int:
    import psycopg  # slow to import, and the private database does without it

    try:
        with psycopg.connect(config.DATABASE_URL, connect_timeout=CONNECT_SECONDS) as connection:
            return connection.info.server_version // 10_000
    except psycopg.ProgrammingError:
        raise OperatorError("DATABASE_URL is malformed. Percent-encode the password, and check the options.") from None
    except psycopg.OperationalError as error:
        cause = str(error).partition("\n")[0]
        raise OperatorError(f"Check DATABASE_URL and that its Postgres is running: {cause}") from None
