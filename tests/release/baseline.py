"""The files that record release 1.0. `make_baseline.py` wrote them, and they do not change after the release."""

import gzip
import json
from pathlib import Path

FOLDER = Path(__file__).parent / "1.0"
SECRET_KEY = "the-secret-key-of-the-site-in-the-release-baseline"
PROVIDER_KEY = "the-key-of-the-provider"


def read(name):
    content = (FOLDER / name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    return json.loads(content) if ".json" in name else content


def write(name, content):
    if ".json" in name:
        content = json.dumps(content, ensure_ascii=False, indent=1).encode() + b"\n"
    (FOLDER / name).write_bytes(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)
