"""A command loads no slow library that it has no use for."""

import os
import subprocess
import sys

import pytest

SLOW = {"bs4", "celery", "httpx", "matplotlib", "numpy", "pandas"}
LOAD = """
import sys, django
django.setup()
from reviewapp.commands.management.commands import export, extract
print(*sys.modules)
"""


@pytest.mark.slow
def test_exporting_and_extracting_start_without_slow_libraries(tmp_path):
    variables = {
        "DJANGO_SETTINGS_MODULE": "reviewapp.settings",
        "CHARTQUORUM_DATA": str(tmp_path),
        "CHARTQUORUM_SECRET_KEY": "for this test",
    }
    loaded = subprocess.check_output([sys.executable, "-c", LOAD], env=os.environ | variables)
    assert "reviewapp.exports.formats" in loaded.decode().split()
    assert SLOW.isdisjoint(loaded.decode().split())
