"""Django's settings. Everything that an operator can change comes from `multimind.config`."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import dj_database_url

from multimind import config, logs

PACKAGE_DIR = Path(__file__).resolve().parent

DATA_DIR = config.DATA_DIR
CACHE_DIR = config.CACHE_DIR
BACKUP_DIR = config.BACKUP_DIR
SITE_URL = config.SITE_URL
PUSH_HOSTS = config.PUSH_HOSTS
METRICS_TOKEN = config.METRICS_TOKEN
OPENAI_BASE_URL = config.OPENAI_BASE_URL
OPENAI_API_KEY = config.OPENAI_API_KEY
MODEL = config.MODEL
CONTEXT_TOKENS = config.CONTEXT_TOKENS
PROVIDER_IS_LOCAL = config.PROVIDER_IS_LOCAL
EMBEDDING_MODEL = config.EMBEDDING_MODEL
PARSERS = config.PARSERS
TOOL_COMMANDS = config.TOOL_COMMANDS

SECRET_KEY = config.SECRET_KEY
DEBUG = config.DEBUG
ALLOWED_HOSTS = config.ALLOWED_HOSTS
LOGGING = logs.LOGGING

# Lower layers come first: erasure runs through the apps in the reverse of this order.
INSTALLED_APPS = [
    "multimind.console.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "allauth.usersessions",
    "corsheaders",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "procrastinate.contrib.django",
    "rest_framework",
    "multimind",
    "multimind.accounts",
    "multimind.privacy",
    "multimind.privacy.upkeep",
    "multimind.versions",
    "multimind.llm",
    "multimind.outbound",
    "multimind.runtime",
    "identities",
    "memory",
    "chat",
    "chat.canvases",
    "chat.library",
    "chat.reminders",
    "chat.sharing",
    "chat.imports",
    "chat.outside",
    "chat.roles",
    "chat.benchmarks",
]

MIDDLEWARE = [
    "multimind.web.middleware.release_before_sending",
    "multimind.web.middleware.Headers",
    "multimind.web.assets.StaticFiles",
    "corsheaders.middleware.CorsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "multimind.web.middleware.CommonForBrowsers",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "multimind.accounts.middleware.PersonMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "multimind.web.middleware.HtmxAnswers",
]

ROOT_URLCONF = "multimind.urls"
AUTH_USER_MODEL = "accounts.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

DATABASES = {"default": dj_database_url.parse(config.DATABASE_URL, conn_health_checks=True)}
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 2, "max_size": config.DATABASE_POOL_SIZE}

CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cacheentry",
        "KEY_FUNCTION": "multimind.accounts.limits.cache_key",
        # A full cache drops live entries, which would lift sign-in limits.
        "OPTIONS": {"MAX_ENTRIES": 1_000_000},
    }
}
API_REQUESTS_PER_MINUTE = 12_000

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

FORM_RENDERER = "multimind.web.forms.Renderer"
# Reading messages then needs no query, and their text stays out of the database.
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"

STATIC_URL = "/static/"
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"},
    "staticfiles": {"BACKEND": "multimind.web.assets.Storage"},
}
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False

# An OpenAI client in a browser may call /v1 from anywhere. It must bring a key, since cookies are not allowed.
CORS_URLS_REGEX = r"^/v1/"
CORS_ALLOW_ALL_ORIGINS = CORS_ALLOW_PRIVATE_NETWORK = True
CORS_ALLOW_METHODS = ["GET", "POST"]
CORS_ALLOW_HEADERS = ["authorization", "content-type", "*"]  # SDKs add their own, and `*` leaves out the first
CORS_EXPOSE_HEADERS = ["retry-after"]

# Monitors and programs may reach a process past the proxy, over plain HTTP.
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$", r"^api/v1/", r"^v1/", r"^mcp/?$"]

if SITE_URL:
    CSRF_TRUSTED_ORIGINS = [SITE_URL.rstrip("/")]
if SITE_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 86_400
    # HSTS for subdomains and preloading would bind the operator's other sites.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

_mail = urlsplit(config.EMAIL_URL)
SENDS_MAIL = bool(_mail.hostname)
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if SENDS_MAIL else 'dummy'}.EmailBackend"
EMAIL_HOST = _mail.hostname or ""
EMAIL_PORT = _mail.port or {"smtp": 587, "smtps": 465, "smtp+plain": 25}.get(_mail.scheme, 0)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp", _mail.scheme == "smtps"
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = config.EMAIL_FROM or f"MultiMind <multimind@{EMAIL_HOST or 'localhost'}>"

LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = 30 * 86_400
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

ACCOUNT_ADAPTER = "multimind.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[MultiMind] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "optional" if SENDS_MAIL else "none"
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_MAX_EMAIL_ADDRESSES = 3
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*", "password2*"]
MFA_ADAPTER = "multimind.accounts.adapters.SecondFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "MultiMind"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "multimind.accounts.adapters.OpenIDAdapter"
# Newcomers from a provider fill in the sign-up form too, which is where an invitation is spent.
SOCIALACCOUNT_AUTO_SIGNUP = False

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_NUMBER_FILES = 10
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "multimind.web.uploads.NamelessFileHandler",
]
MAX_ATTACHMENT_BYTES = 20 * 2**20

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "multimind.accounts.api.access.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["multimind.accounts.api.access.IsPerson"],
    "DEFAULT_THROTTLE_CLASSES": ["multimind.accounts.api.access.PersonThrottle"],
    "DEFAULT_PARSER_CLASSES": ["multimind.web.api.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "multimind.web.api.AnyAccept",
    "COERCE_DECIMAL_TO_STRING": False,
    "DEFAULT_METADATA_CLASS": None,  # the schema describes the routes, so OPTIONS does not
    "DEFAULT_PAGINATION_CLASS": "multimind.web.api.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "multimind.web.api.handle_exception",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "MultiMind API",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {
        "KeyScopeEnum": "multimind.accounts.models.ApiKey.Scope",
        "ScopeEnum": "multimind.privacy.models.DELETION_SCOPES",
    },
}
