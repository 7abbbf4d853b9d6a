"""Settings. Everything that a site may change comes from the environment: docs/configuration.md."""

import math
import warnings
from collections.abc import Callable
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

import environ
from csp.constants import NONE, SELF
from django.contrib.messages import constants as messages
from django.core.exceptions import ImproperlyConfigured

from reviewapp import data_directory

env = environ.Env()
_Setting = TypeVar("_Setting")


def _parsed(variable: str, parse: Callable[[str], _Setting], default: str) -> _Setting:
    text = env.str(variable, "") or default
    try:
        return parse(text)
    except (ValueError, LookupError, OSError):
        raise ImproperlyConfigured(
            f"{variable} cannot be “{text}”. Set it to a value such as {default}."
        ) from None


def _listed(name: str) -> list[str]:
    return [entry.strip() for entry in env.str(name, "").split(",") if entry.strip()]


def _positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise ValueError(text)
    return number


def _database(url: str) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # the library's warning quotes the password
        try:
            config = dict(env.db_url_config(url))
        except ValueError:
            config = {}
    if not str(config.get("ENGINE")).endswith((".postgresql", ".sqlite3")):
        raise ImproperlyConfigured("Write DATABASE_URL like postgres://user:password@host/name.")
    return config


def _mail_server(url: str) -> tuple[str, str, int, str, str]:
    """Scheme, host, port, user and password."""
    ports = {"smtp": 25, "smtps": 465}
    try:
        parts = urlsplit(url)
        if parts.scheme in ports and parts.hostname and not parts.path.strip("/"):
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            return parts.scheme, parts.hostname, parts.port or ports[parts.scheme], user, password
    except ValueError:
        pass
    raise ImproperlyConfigured("Write CHARTQUORUM_MAIL_URL like smtp://user:password@host:587.")


def _require_extra(extra: str, module: str) -> None:
    if not find_spec(module):
        raise ImproperlyConfigured(f"That sign-in needs: pip install 'chartquorum[{extra}]'")


DATA_DIR = data_directory.location()
_PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates, static files and fixtures inside the package; a checkout, beside it.
ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent

DEBUG = False
SECRET_KEY = env.str("CHARTQUORUM_SECRET_KEY", "") or data_directory.secret_key_file().read_text()

INSTALLED_APPS = [
    "reviewapp.audit",
    "reviewapp.access",
    "reviewapp.jobs",
    "reviewapp.studies",
    "reviewapp.runs",
    "reviewapp.reviews",
    "reviewapp.references",
    "reviewapp.datasets",
    "reviewapp.checking",
    "reviewapp.benchmarking",
    "reviewapp.experiments",
    "reviewapp.cohorts",
    "reviewapp.analyses",
    "reviewapp.imports",
    "reviewapp.privacy",
    "reviewapp.upkeep",
    "reviewapp.web",
    "reviewapp.commands",
    # It serves no page. Its log is a table in the databases and backups of 0.1.0.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "axes",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

# Database

DATABASES = {
    "default": _database(url)
    if (url := env.str("DATABASE_URL", ""))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": data_directory.database_file()}
}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that starts to write fails at once if another writer is active.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
    DATABASES["default"]["CONN_MAX_AGE"] = 60
else:  # a new connection to PostgreSQL makes its first request slow
    DATABASES["default"]["CONN_MAX_AGE"] = 3600
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_IN_MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES = {
    "default": _IN_MEMORY,
    # See runs/keeping.py. It is apart, so that it never crowds out the API's count of requests.
    "kept": _IN_MEMORY | {"LOCATION": "kept", "TIMEOUT": 86_400, "OPTIONS": {"MAX_ENTRIES": 1000}},
}

# Models and background work

OCR_LANGUAGES = env.str("CHARTQUORUM_OCR_LANGUAGES", "") or "eng"
MODEL_SERVERS = _listed("CHARTQUORUM_MODEL_SERVER")
MODEL_SERVER_KEY = env.str("CHARTQUORUM_MODEL_SERVER_KEY", "").strip()
OWN_SERVERS = _listed("CHARTQUORUM_OWN_SERVERS")
OLLAMA_HOSTS = _listed("OLLAMA_HOST") or ([] if MODEL_SERVERS else ["127.0.0.1:11434"])
# At 0, the best number is found while a run is at work.
OLLAMA_NUM_PARALLEL = max(0, _parsed("OLLAMA_NUM_PARALLEL", int, "0"))
OLLAMA_TIMEOUT = _parsed("CHARTQUORUM_CALL_TIMEOUT", _positive, "1200")

# Rows are the record of what is owed, so the default broker need not outlive the worker.
CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"polling_interval": 0.01} if CELERY_BROKER_URL.startswith("memory:") else {}
)
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_IMPORTS = ["reviewapp.tasks"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# Slots already bound what is sent. A prefetch limit would stall the memory transport for 2 s.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0

# Pages

DATA_UPLOAD_MAX_MEMORY_SIZE = 20_000_000  # of a request to the API; files do not count
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000  # the forms of a wide cohort have a field for each column
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # each is an open file; more go in a zip
ROOT_URLCONF = "reviewapp.web.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reviewapp.web.middleware.never_store",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviewapp.web.accounts.idle.sign_out_when_idle",
    "reviewapp.web.middleware.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "reviewapp.web.formatting",
            ],
        },
    }
]
FORM_RENDERER = "reviewapp.web.formatting.FormRenderer"
# The default storage is a cookie, and a message can name a case.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
MESSAGE_TAGS = {messages.SUCCESS: "good", messages.WARNING: "caution", messages.ERROR: "bad"}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en-gb"
TIME_ZONE = _parsed("CHARTQUORUM_TIME_ZONE", ZoneInfo, "UTC").key

# Sign-in and security

AUTH_USER_MODEL = "access.User"
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 12},
    },
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 12 * 60 * 60
SESSION_EXPIRE_AT_BROWSER_CLOSE = True

IDLE_SECONDS = 60 * _parsed("CHARTQUORUM_IDLE_MINUTES", _positive, "15")

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "reviewapp.access.passwords.Backend",
]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
# Behind a proxy, a whole hospital has one address.
AXES_LOCKOUT_PARAMETERS, SILENCED_SYSTEM_CHECKS = ["username"], ["axes.W006"]
AXES_USERNAME_CALLABLE = "reviewapp.access.passwords.account_tried"
AXES_SENSITIVE_PARAMETERS = ["username", "code"]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False

LDAP = {
    name: env.str(f"CHARTQUORUM_LDAP_{name}", "")
    for name in ("URL", "BASE", "BIND_DN", "BIND_PASSWORD")
} | {
    "FILTER": env.str("CHARTQUORUM_LDAP_FILTER", "") or "(|(uid=%(user)s)(sAMAccountName=%(user)s))"
}
if LDAP["URL"]:
    _require_extra("ldap", "django_auth_ldap")
    AUTHENTICATION_BACKENDS.append("reviewapp.access.ldap.Backend")

LOOPBACK = ("127.0.0.1", "localhost", "::1")
OIDC_ISSUER = env.str("CHARTQUORUM_OIDC_ISSUER", "")
OIDC_RP_CLIENT_ID = env.str("CHARTQUORUM_OIDC_CLIENT_ID", "")
OIDC_RP_CLIENT_SECRET = env.str("CHARTQUORUM_OIDC_CLIENT_SECRET", "")
OIDC_USERNAME_CLAIM = env.str("CHARTQUORUM_OIDC_USERNAME_CLAIM", "") or "preferred_username"
OIDC_AUTH_METHOD = env.str("CHARTQUORUM_OIDC_AUTH_METHOD", "")
OIDC_VERIFY_SSL = (_ca_file := env.str("CHARTQUORUM_OIDC_CA_FILE", "")) or True
OIDC_RP_SIGN_ALGO, OIDC_RP_SCOPES = "RS256", "openid profile email"
OIDC_USE_PKCE, OIDC_TIMEOUT = True, 10
# Or the provider would let anyone straight back in after an idle sign-out.
OIDC_AUTH_REQUEST_EXTRA_PARAMS = {"prompt": "login"}
# The library insists on these. They are asked of the provider when first needed.
OIDC_OP_AUTHORIZATION_ENDPOINT = OIDC_OP_TOKEN_ENDPOINT = OIDC_ISSUER
OIDC_OP_USER_ENDPOINT = OIDC_OP_JWKS_ENDPOINT = OIDC_ISSUER
if OIDC_ISSUER:
    _require_extra("oidc", "mozilla_django_oidc")
    if not OIDC_ISSUER.startswith("https://") and urlsplit(OIDC_ISSUER).hostname not in LOOPBACK:
        raise ImproperlyConfigured("CHARTQUORUM_OIDC_ISSUER must be an https:// address.")
    if OIDC_AUTH_METHOD not in ("", "client_secret_basic", "client_secret_post"):
        raise ImproperlyConfigured(
            "CHARTQUORUM_OIDC_AUTH_METHOD is client_secret_basic or client_secret_post."
        )
    if _ca_file and not Path(_ca_file).is_file():
        raise ImproperlyConfigured(f"CHARTQUORUM_OIDC_CA_FILE names no file: {_ca_file}")
    AUTHENTICATION_BACKENDS.append("reviewapp.access.oidc.Backend")

EMAIL_HOST, EMAIL_TIMEOUT = "", 10
if _mail_url := env.str("CHARTQUORUM_MAIL_URL", ""):
    _scheme, EMAIL_HOST, EMAIL_PORT, EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail_server(_mail_url)
    # A link opens an account, so it crosses no network unencrypted.
    EMAIL_USE_SSL = _scheme == "smtps"
    EMAIL_USE_TLS = not EMAIL_USE_SSL and EMAIL_HOST not in LOOPBACK
    DEFAULT_FROM_EMAIL = env.str("CHARTQUORUM_MAIL_FROM", "")
    if "@" not in DEFAULT_FROM_EMAIL:
        raise ImproperlyConfigured("Set CHARTQUORUM_MAIL_FROM to the address that mail comes from.")

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
PUBLIC_URL = env.str("CHARTQUORUM_URL", "").rstrip("/")
if PUBLIC_URL:
    if not (_host := urlsplit(PUBLIC_URL).hostname):
        raise ImproperlyConfigured("Write CHARTQUORUM_URL like https://chartquorum.hospital.org.")
    ALLOWED_HOSTS.append(_host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["reviewapp.api.policy.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["reviewapp.api.policy.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "reviewapp.api.policy.Paging",
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "600/minute"},
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "reviewapp.api.policy.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "ChartQuorum",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["reviewapp.api.policy.describe_refusals"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {
            "class": "reviewapp.logs.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
