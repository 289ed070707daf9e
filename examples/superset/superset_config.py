"""Superset's settings for the example. serve.py names the folder that holds its state."""

import os
from pathlib import Path

HOME = Path(os.environ["SUPERSET_HOME"])

SECRET_KEY = (HOME / "secret").read_text()
SQLALCHEMY_DATABASE_URI = f"sqlite:///{HOME / 'superset.db'}?check_same_thread=false"
DATA_CACHE_CONFIG = {"CACHE_TYPE": "NullCache"}  # Each chart shows the newest commit.
RATELIMIT_ENABLED = False

# The defaults let the page reach tracking, map and font hosts. This lets it reach none.
TALISMAN_ENABLED = True
TALISMAN_CONFIG = {
    "content_security_policy": {
        "default-src": ["'self'"],
        "base-uri": ["'self'"],
        "form-action": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],
        "worker-src": ["'self'", "blob:"],
        "object-src": "'none'",
        "style-src": ["'self'", "'unsafe-inline'"],
        "script-src": ["'self'"],
    },
    "content_security_policy_nonce_in": ["script-src"],
    "force_https": False,
    "session_cookie_secure": False,
}


def QUERY_LOGGER(database: object, query: str, *details: object) -> None:  # noqa: N802
    with (HOME / "queries.log").open("a") as log:
        log.write(query + "\0")
