"""The product's own settings, on a data directory that is thrown away."""

import atexit
import os
import shutil
import socket
import tempfile

from reviewapp import data_directory

_data = tempfile.mkdtemp(prefix="chartquorum-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)
# A developer's real database, broker and model server must stay out of the tests.
for _variable in list(os.environ):
    if _variable.startswith(("CHARTQUORUM_", "OLLAMA_", "CELERY_", "DATABASE_URL")):
        del os.environ[_variable]
os.environ["CHARTQUORUM_DATA"] = _data
_closed_port = socket.socket()  # or Ollama would be sought at its usual address
_closed_port.bind(("127.0.0.1", 0))
atexit.register(_closed_port.close)
os.environ["OLLAMA_HOST"] = f"127.0.0.1:{_closed_port.getsockname()[1]}"
if os.environ.get("TEST_ON_POSTGRES"):
    os.environ["DATABASE_URL"] = os.environ["TEST_POSTGRES_URL"]
data_directory.create()

from reviewapp.settings import *  # noqa: E402, F403

if "DATABASE_URL" not in os.environ:
    # On disk, as in use: threads cannot share SQLite's memory database without lock errors.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data}/test.sqlite3"}  # noqa: F405
# Or each test client would first list every static file. The tests of real processes do list them.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
