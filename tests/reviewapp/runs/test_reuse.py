import json
import zlib
from datetime import timedelta

import pytest
from django.db.models import Sum
from django.urls import reverse

from reviewapp.access.actors import SYSTEM
from reviewapp.runs import operations
from reviewapp.runs.calls import calls_of
from reviewapp.runs.forecast import FEW_CASES, forecast, forecast_of_owed
from reviewapp.runs.models import Call, Memo, Value
from reviewapp.runs.planning import ModelOptions, prepare_run
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.selection import cases_to_add
from reviewapp.runs.values import reused_values
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.stand_in import asked_for

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return factories.study(cases=2)


@pytest.fixture
def first(study, stand_in):
    run = factories.run(study, model=stand_in.model, name="First")
    stand_in.requests.clear()
    return run


def values_of(run):
    values = Value.objects.filter(run_case__run=run).order_by("run_case__case", "field")
    return list(values.values_list("field", "state", "text", "evidence", "candidates"))


def written(run):
    return Call.objects.filter(run_case__run=run).aggregate(n=Sum("output_tokens"))["n"]


def test_a_second_run_asks_nothing_and_each_value_names_its_source(study, stand_in, first):
    for _ in range(2):  # the third names the run that asked, and not the one that reused
        again = factories.run(study, model=stand_in.model)
        assert not stand_in.requests
        assert values_of(again) == values_of(first)
        assert set(reused_values(again).values_list("reused_from", flat=True)) == {first.pk}
        assert reused_values(again).count() == 60


def test_changing_two_definitions_asks_for_those_two_and_says_so_first(study, stand_in, first):
    source = study.schema_version.source.replace("Tobacco smoking at", "Any smoking at")
    publish_schema(actor=SYSTEM, study=study, source=source.replace("patient's sex", "sex"))
    second = factories.run(study, model=stand_in.model, finish=False)
    expected = forecast_of_owed(second)
    assert (expected.reused, expected.answers, expected.is_exact) == (56, 60, True)
    factories.work(second)
    asked = {key for request in stand_in.requests for key in asked_for(request)}
    assert asked == {"sex", "smoking_history"}
    assert written(second) <= 0.15 * written(first)
    assert reused_values(second).count() == 56


def test_afresh_asks_again_and_later_runs_take_the_newer_answers(study, stand_in, first):
    stand_in.answers["sex"] = ["female", 1]
    afresh = factories.run(study, model=stand_in.model, reusing=Reusing(afresh=True))
    assert Call.objects.filter(run_case__run=afresh).count() == 4
    assert values_of(factories.run(study, model=stand_in.model)) == values_of(afresh)
    assert values_of(afresh) != values_of(first)


def test_votes_share_no_answers(study, stand_in):
    settings = {"options": ModelOptions(temperature=0.5, votes=3), "fields": ["sex"]}
    for _ in range(2):
        run = factories.run(study, model=stand_in.model, **settings)
        assert Call.objects.filter(run_case__run=run).count() == 6


def test_a_run_that_measures_a_model_takes_no_answers(study, stand_in, first):
    run = prepare_run(study.schema_version, stand_in.model, (), ModelOptions())
    assert (
        forecast(run, operations.reports_to_read(study, operations.Selection(), None)).reused == 0
    )


def test_after_a_corrected_upload_only_that_case_is_asked(study, stand_in, first):
    factories.reports(study, "C2", pathology="Right tonsil: squamous cell carcinoma, 1.1 cm.")
    second = factories.run(study, model=stand_in.model)
    called = Call.objects.filter(run_case__run=second).values_list("run_case__case__identifier")
    assert set(called) == {("C2",)}
    stand_in.requests.clear()
    operations.read_changed_cases(actor=SYSTEM, run=first)
    factories.work(first)
    assert (stand_in.requests, reused_values(first).count()) == ([], 30)


def test_invariant_3_calls_are_stored_exactly_and_in_little_room(study, stand_in):
    run = factories.run(study, model=stand_in.model, limit=1)
    stored = [call.request for call in calls_of(run, run.cases.get().case_id)]
    assert repr(stored) == repr(stand_in.requests[1:])
    assert sum(len(call.request) for call in Call.objects.all()) < len(run.plan["system"]) / 2


def test_a_few_timed_cases_foretell_the_others(stand_in):
    run = factories.run(factories.study(cases=6), model=stand_in.model, limit=2)
    Call.objects.update(seconds=30, prompt_seconds=5)
    expected = forecast(run, cases_to_add(run))
    assert (expected.cases, expected.timed_cases) == (4, Memo.objects.count())
    assert abs(expected.time * expected.at_once - timedelta(minutes=4)) < timedelta(seconds=1)


def test_the_page_offers_to_time_a_model_and_then_foretells(stand_in, client):
    study = factories.study(cases=FEW_CASES + 2)
    client.force_login(factories.member(study, "coordinator"))
    form = {"name": "Timed", "model": stand_in.model, "mode": 2, "temperature": 0, "seed": 0}

    def foretold(**more):
        return client.post(reverse("new_run_forecast", args=[study.pk]), form | more).text

    assert "Time it on 3 cases first" in foretold()
    assert not study.runs.exists()
    client.post(reverse("new_run", args=[study.pk]), form | {"timing": ""})
    factories.work()
    run = study.runs.get()
    assert "for 2 cases" in client.post(reverse("run_forecast", args=[study.pk, run.pk])).text
    assert "Under a minute for 5 cases" in foretold()
    assert "90 of 150 answers will be reused" in foretold()
    assert "reused" not in foretold(afresh="on")
    assert "has no model" in foretold(model="absent")


def test_a_request_that_an_upgrade_packed_with_no_dictionary_is_read(first):
    request = {"messages": [{"role": "user", "content": "Pré-op"}]}
    Call.objects.update(request=zlib.compress(json.dumps(request).encode()), follows=None)
    assert [call.request for call in calls_of(first, first.cases.first().case_id)] == [request] * 2


def test_the_forecast_says_when_the_server_may_yet_take_more(stand_in, settings):
    settings.OLLAMA_NUM_PARALLEL = 0
    run = factories.run(factories.study(cases=4), model=stand_in.model, fields=["sex"], limit=1)
    assert forecast(run, cases_to_add(run)).may_speed_up
    settings.OLLAMA_NUM_PARALLEL = 2
    assert not forecast(run, cases_to_add(run)).may_speed_up
