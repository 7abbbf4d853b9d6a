import sys

import pytest
from django.core.management import call_command

from reviewapp.commands import progress
from tests import factories


@pytest.mark.django_db
@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_command_shows_its_steps_only_on_a_terminal(is_terminal, capsys, monkeypatch):
    study = factories.study(cases=1)
    factories.run(study, fields=["sex"])
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    call_command("dataset", study.name, "freeze")
    assert ("Reading the cases:   0%" in capsys.readouterr().err) == is_terminal
