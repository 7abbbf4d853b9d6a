import pytest


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """LibreOffice starts several times faster with one that it has used before."""
    return tmp_path_factory.mktemp("libreoffice")
