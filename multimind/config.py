"""What the operator sets through the environment."""

import os
from pathlib import Path

import platformdirs

DATA_DIR = Path(os.environ.get("MULTIMIND_DATA_DIR") or platformdirs.user_data_dir("multimind"))
CACHE_DIR = Path(os.environ.get("MULTIMIND_CACHE_DIR") or platformdirs.user_cache_dir("multimind"))
DATABASE_URL = os.environ.get("DATABASE_URL", "postgres:///multimind")
SECRET_KEY = os.environ["MULTIMIND_SECRET_KEY"]
DEBUG = os.environ.get("MULTIMIND_DEBUG") == "1"
# The address that people type, such as https://minds.example.org. Empty on a private machine.
SITE_URL = os.environ.get("MULTIMIND_URL", "")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
EMAIL_URL = os.environ.get("MULTIMIND_EMAIL_URL", "")
EMAIL_FROM = os.environ.get("MULTIMIND_EMAIL_FROM", "")
METRICS_TOKEN = os.environ.get("MULTIMIND_METRICS_TOKEN", "")
OPENAI_BASE_URL = os.environ.get("OPENAI_BASE_URL", "")
OPENAI_API_KEY = os.environ.get("OPENAI_API_KEY", "")
MODEL = os.environ.get("MULTIMIND_MODEL", "")
CONTEXT_TOKENS = int(os.environ.get("MULTIMIND_CONTEXT_TOKENS", "32000"))
PROVIDER_IS_LOCAL = os.environ.get("MULTIMIND_PROVIDER_IS_LOCAL") == "1"
EMBEDDING_MODEL = os.environ.get(
    "MULTIMIND_EMBEDDING_MODEL", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)
DATABASE_POOL_SIZE = 12
