import re
from concurrent.futures import ThreadPoolExecutor

import hypothesis
import pytest
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from django.test import Client
from rest_framework.throttling import UserRateThrottle

from reviewapp.access.actors import SYSTEM
from reviewapp.access.tokens import create_token
from reviewapp.analyses.benchmark.operations import rank_runs
from reviewapp.benchmarking.embeddings import Scoring
from reviewapp.datasets.freezing import freeze_dataset
from reviewapp.files.rows import Row
from reviewapp.references.extracts import import_extract
from tests import factories, needs
from tests.datasets import edit

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def unthrottled():
    cache.clear()


@pytest.fixture
def study():
    return factories.study(cases=0)


@pytest.fixture
def token(study):
    return create_token(actor=factories.member(study, "coordinator"), name="Test")


@pytest.fixture
def api(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def registry(study, sexes):
    rows = [
        Row("", {"case_id": f"C{at}", "field": "sex", "value": sex}) for at, sex in enumerate(sexes)
    ]
    return import_extract(actor=SYSTEM, study=study, name="Registry", rows=rows).reference


def test_reports_go_in_a_run_is_watched_and_its_values_come_out_by_pages(api, study):
    def post(address, body):
        return api.post(
            f"/api/studies/{study.pk}/{address}/", body, content_type="application/json"
        )

    reports = [{"case_id": each, "text": factories.PATHOLOGY} for each in ("007", "7", "8")]
    assert [post("reports", {"reports": reports}).json()["new"] for _ in range(2)] == [3, 0]
    assert post("reports", {"reports": [{"case_id": 7, "text": "a"}]}).status_code == 400
    asked = {"name": "r", "model": "patterns", "field_keys": ["primary_tumor_size"]}
    address = f"/api/studies/{study.pk}/runs/{post('runs', asked).json()['id']}/"
    again = post("runs", asked)
    assert (again.status_code, "already a run" in again.json()["detail"]) == (409, True)
    assert api.get(address).json()["status"] == "running"
    factories.work()
    assert api.get(address).json()["status"] == "finished"
    first = api.get(f"{address}values/", {"page_size": 2}).json()
    cases = first["results"] + api.get(first["next"]).json()["results"]
    assert [(each["case_id"], each["values"][0]["value"]) for each in cases] == [
        *[("007", "25"), ("7", "25"), ("8", "25")]
    ]


def test_a_caller_is_throttled(api, monkeypatch):
    monkeypatch.setitem(UserRateThrottle.THROTTLE_RATES, "user", "2/minute")
    assert [api.get("/api/studies/").status_code for _ in range(3)] == [200, 200, 429]


@pytest.mark.parametrize(
    ("accepted", "given"),
    [("text/html,*/*;q=0.8", "application/json"), ("application/vnd.oai.openapi+json",) * 2],
)
def test_the_openapi_document_is_plain_json_unless_its_own_type_is_asked_for(accepted, given):
    reply = Client().get("/api/schema/", headers={"Accept": accepted})
    assert (reply["Content-Type"], reply.json()["info"]["title"]) == (given, "ChartQuorum")


@pytest.mark.django_db(transaction=True)
def test_the_notebook_in_the_docs_runs(live_server, study, token, monkeypatch):
    registry(study, "MMMF" * 30)
    (code,) = re.findall(
        r"```python\n(.*?)```", (needs.ROOT / "docs/api.md").read_text(), re.DOTALL
    )
    monkeypatch.setenv("CHARTQUORUM_URL", live_server.url)
    monkeypatch.setenv("CHARTQUORUM_TOKEN", token)
    monkeypatch.setenv("no_proxy", "*")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(exec, code, names := {})
        while not running.done():
            factories.work()
        running.result()
    assert names["ranking"].loc["sex", ["n", "accuracy"]].tolist() == [120, 0.75]


@pytest.mark.django_db(transaction=True)
def test_schemathesis_finds_no_fault(study, token, stand_in, monkeypatch):
    schemathesis = pytest.importorskip("schemathesis", reason="needs schemathesis")
    monkeypatch.setitem(UserRateThrottle.THROTTLE_RATES, "user", "9999/second")
    factories.reports(study, "C0", pathology=factories.PATHOLOGY)
    run, reference = factories.run(study), registry(study, "MF")
    analysis = rank_runs(actor=SYSTEM, reference=reference, runs=[run], scoring=Scoring())
    factories.analyses.finish(analysis)
    real = {"study_id": study.pk, "run_id": run.pk, "reference_id": reference.pk}
    real |= {"analysis_id": analysis.pk, "name": "benchmark", "token": "spent"}
    round_ = factories.open_round(run)
    factories.review(round_, factories.panel(round_)[0])
    edited = edit(study, "sex", "male", "C0")
    real |= {"round_id": factories.close(round_).pk, "edit_id": edited.pk}
    real |= {
        "case_id": edited.case_id,
        "number": freeze_dataset(actor=SYSTEM, study=study)[0].number,
    }
    schema = schemathesis.openapi.from_wsgi("/api/schema/", get_wsgi_application())
    checks, modes, answered = schemathesis.checks, schemathesis.GenerationMode, set()
    checks.load_all_checks()
    wanted = ["not_a_server_error", "status_code_conformance", "response_schema_conformance"]
    operations = [each.ok() for each in schema.get_all_operations()]
    strategies = hypothesis.strategies

    def attempt(case):
        case.path_parameters = {key: real[key] for key in re.findall(r"{(\w+)}", case.path)}
        reply = case.call(headers={"Authorization": f"Bearer {token}"})
        case.validate_response(reply, checks=checks.CHECKS.get_by_names(wanted))
        if reply.status_code < 300:
            answered.add(case.operation.label)

    few = hypothesis.settings(max_examples=20, suppress_health_check=list(hypothesis.HealthCheck))
    for each in operations:
        kinds = [modes.POSITIVE, *[modes.NEGATIVE] * (each.method.upper() == "POST")]
        cases = strategies.one_of([each.as_strategy(generation_mode=mode) for mode in kinds])
        few(hypothesis.given(cases)(attempt))()
    assert len(answered) >= len(operations) - 5 >= 20
