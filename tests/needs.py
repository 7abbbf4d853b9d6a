"""Things that a test may need and a machine may lack. Each skips the test and says why."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
TEST_MODEL = "smollm2:135m-q8_0"


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    return pytest.skip(f"needs {names[0]} on PATH")


def service(variable, what):
    """The address of a server that was started for the tests, never one that is in real use."""
    return os.environ.get(variable) or pytest.skip(f"needs {what}: set {variable}")


def llama_server():
    return service("TEST_LLAMA_SERVER", f"a llama-server with {TEST_MODEL}")


def llama_embedder():
    return service("TEST_LLAMA_EMBEDDER", "a llama-server with an embedding model")


def ollama():
    return service("TEST_OLLAMA_HOST", f"an Ollama server with {TEST_MODEL}")
