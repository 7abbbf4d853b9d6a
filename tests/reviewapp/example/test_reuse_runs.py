import pytest

from reviewapp.example.reuse import add_reusing_runs
from reviewapp.runs.calls import calls_of
from reviewapp.runs.progress import progress_of
from reviewapp.runs.values import reused_values
from tests import factories
from tests.stand_in import asked_for


@pytest.mark.django_db
def test_the_examples_second_run_asks_only_for_its_new_fields_and_no_server(stand_in):
    study = factories.study(cases=2)
    add_reusing_runs(study)
    second, first = study.runs.all()
    assert [progress_of(run).failed for run in (first, second)] == [0, 0]
    assert reused_values(second).filter(reused_from=first).count() == 8
    assert reused_values(second).filter(state="found").exists()
    calls = calls_of(second, study.cases.first().pk)
    asked = [key for call in calls for key in asked_for(call.request)]
    assert asked == ["lymphovascular_invasion", "p16_status"]
    assert not stand_in.log
    assert not second.adoptions.exists()
