import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

import reviewapp.settings


@pytest.fixture
def settings_with(monkeypatch):
    def read(url, sender="cq@hospital.test"):
        monkeypatch.setenv("CHARTQUORUM_MAIL_URL", url)
        monkeypatch.setenv("CHARTQUORUM_MAIL_FROM", sender)
        return runpy.run_path(reviewapp.settings.__file__)

    return read


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://cq:a%2Fb+c@mail.hospital.test:587", (587, "a/b+c", True, False)),
        ("smtps://mail.hospital.test", (465, "", False, True)),
        ("smtp://localhost", (25, "", False, False)),
    ],
)
def test_mail_crosses_no_network_unencrypted(settings_with, url, expected):
    read = settings_with(url)
    names = ["PORT", "HOST_PASSWORD", "USE_TLS", "USE_SSL"]
    assert tuple(read[f"EMAIL_{name}"] for name in names) == expected


@pytest.mark.parametrize("url", ["mail.hospital.test", "smtp://cq:se/cret@host", "smtp://host:x"])
def test_a_bad_address_is_refused_without_quoting_its_password(settings_with, url):
    with pytest.raises(ImproperlyConfigured, match="Write CHARTQUORUM_MAIL_URL") as refusal:
        settings_with(url)
    assert "cret" not in str(refusal.value)


def test_mail_needs_a_sender(settings_with):
    with pytest.raises(ImproperlyConfigured, match="CHARTQUORUM_MAIL_FROM"):
        settings_with("smtp://localhost", sender="")
