"""What the operator sets through the environment; docs/operating.md describes each variable.

Importing this module writes nothing and needs no database.
"""

import os
from urllib.parse import urlsplit

import platformdirs

from multimind.system import data_dir, postgres
from multimind.system import environment as env
from multimind.system.output import OperatorError

MIN_SECRET_KEY_LENGTH = 32

# Postgres refuses to run as root, and another user cannot enter root's home.
_default_data_dir = "/var/lib/multimind" if os.geteuid() == 0 else platformdirs.user_data_dir("multimind")
DATA_DIR = env.folder("MULTIMIND_DATA_DIR", _default_data_dir)
CACHE_DIR = env.folder("MULTIMIND_CACHE_DIR", platformdirs.user_cache_dir("multimind"))
BACKUP_DIR = env.folder("MULTIMIND_BACKUP_DIR", str(DATA_DIR / "backups"))

EXTERNAL_DATABASE_URL = env.url(
    "DATABASE_URL", "postgres", "postgresql", example="postgres://user:password@host:5432/multimind", needs_host=False
)
DATABASE_URL = EXTERNAL_DATABASE_URL or postgres.url_of(DATA_DIR)
DATABASE_POOL_SIZE = env.number("MULTIMIND_DATABASE_POOL_SIZE", 8, least=4)
PARSERS = env.number("MULTIMIND_PARSERS", 2, least=1)
PIN_CORES = env.flag("MULTIMIND_PIN_CORES", default=True)
WORKER_CONCURRENCY = env.number("MULTIMIND_WORKER_CONCURRENCY", 4, least=1)

GIVEN_SECRET_KEY = env.secret("MULTIMIND_SECRET_KEY")
if 0 < len(GIVEN_SECRET_KEY) < MIN_SECRET_KEY_LENGTH:
    raise OperatorError(
        f"MULTIMIND_SECRET_KEY needs at least {MIN_SECRET_KEY_LENGTH} characters. Try `openssl rand -hex 32`."
    )
SECRET_KEY = GIVEN_SECRET_KEY or data_dir.read_or_invent_secret_key(DATA_DIR)

DEBUG = env.flag("MULTIMIND_DEBUG")
LOG_FORMAT = env.choice("MULTIMIND_LOG_FORMAT", "text", "json")
LOG_LEVEL = env.choice("MULTIMIND_LOG_LEVEL", "warning", "info", "error").upper()
METRICS_TOKEN = env.secret("MULTIMIND_METRICS_TOKEN")

# The address that people type, such as https://minds.example.org. Empty on a private machine.
SITE_URL = env.origin("MULTIMIND_URL")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.words("MULTIMIND_ALLOWED_HOSTS")]
if _site_host := urlsplit(SITE_URL).hostname:
    ALLOWED_HOSTS.append(f"[{_site_host}]" if ":" in _site_host else _site_host)
TRUSTED_PROXIES = env.words("MULTIMIND_TRUSTED_PROXIES", "127.0.0.1 ::1")

EMAIL_URL = env.url("MULTIMIND_EMAIL_URL", "smtp", "smtps", "smtp+plain", example="smtp://user:password@host:587")
EMAIL_FROM = env.text("MULTIMIND_EMAIL_FROM")
PUSH_HOSTS = env.words("MULTIMIND_PUSH_HOSTS")

OPENAI_BASE_URL = env.url("OPENAI_BASE_URL", "https", "http", example="https://api.openai.com/v1")
OPENAI_API_KEY = env.secret("OPENAI_API_KEY")
MODEL = env.text("MULTIMIND_MODEL")
CONTEXT_TOKENS = env.number("MULTIMIND_CONTEXT_TOKENS", 0, least=512)  # unset, the provider's preset decides
PROVIDER_IS_LOCAL = env.flag("MULTIMIND_PROVIDER_IS_LOCAL")
EMBEDDING_MODEL = env.text("MULTIMIND_EMBEDDING_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
STARTER_MODEL = env.text("MULTIMIND_STARTER_MODEL")
TOOL_COMMANDS = env.tool_commands("MULTIMIND_TOOL_COMMANDS")
