"""The files that record each release. `make_baseline.py` wrote them, and they do not change after the release."""

import gzip
import json
from pathlib import Path

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/site.json"))
SECRET_KEY = "the-secret-key-of-the-site-in-the-release-baseline"
PROVIDER_KEY = "the-key-of-the-provider"


def read(release, name):
    content = (HERE / release / name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    return json.loads(content) if ".json" in name else content


def write(release, name, content):
    if ".json" in name:
        content = json.dumps(content, ensure_ascii=False, indent=1).encode() + b"\n"
    (HERE / release).mkdir(exist_ok=True)
    (HERE / release / name).write_bytes(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)
