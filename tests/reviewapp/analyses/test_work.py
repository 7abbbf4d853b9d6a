import io
import sys

import openpyxl
import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from reviewapp.analyses import work
from reviewapp.errors import Refused
from tests import factories, jobs
from tests.reviewapp.analyses import doubling

pytestmark = pytest.mark.django_db


@pytest.fixture
def study(monkeypatch):
    for part in ("tables", "figures"):
        monkeypatch.setitem(sys.modules, f"reviewapp.analyses.doubling.{part}", doubling)
    return factories.study(cases=0)


def swept():
    return jobs.sweep("analysis")


def work_on(pk):
    jobs.work_on(pk, "analysis")


def test_the_same_request_gives_the_same_analysis(study):
    assert doubling.request(study) == doubling.request(study) != doubling.request(study, 2)
    with pytest.raises(PermissionDenied):
        doubling.request(study, actor=factories.member(study, "reviewer"))


def test_one_is_sent_at_a_time_and_tables_come_before_figures(study):
    first, second = doubling.request(study, 1), doubling.request(study, 2)
    assert (swept(), swept()) == ([first.pk], [])
    work_on(first.pk)
    assert swept() == [second.pk]
    work_on(second.pk)
    assert swept() == [first.pk]


def test_invariant_6_a_killed_analysis_is_sent_again_and_stored_once(study, monkeypatch):
    analysis, compute = doubling.request(study), doubling.compute

    def outlived(*arguments):
        monkeypatch.setattr(doubling, "compute", compute)
        work_on(analysis.pk)  # delivered twice
        assert not analysis.has_tables
        jobs.let_leases_lapse()
        work_on(*swept())
        return compute(*arguments)

    monkeypatch.setattr(doubling, "compute", outlived)
    work_on(*swept())
    assert analysis.tables.get().rows == [["=x", 2, 1e-30], ["3/12", None, 1e-30]]


def test_one_that_keeps_killing_the_worker_ends_as_failed(study, monkeypatch):
    analysis = doubling.request(study)
    monkeypatch.setattr(doubling, "compute", lambda *_: sys.exit())
    for _ in range(work.AnalysisJobs.max_attempts):
        with pytest.raises(SystemExit):
            work_on(*swept())
        jobs.let_leases_lapse()
    with pytest.raises(Refused, match="stopped each time"):
        work.finish(analysis)


def test_a_failure_shows_its_reason_and_can_be_retried(study, client, monkeypatch):
    def refuse(*_):
        raise Refused("Ollama is down.")

    analysis = doubling.request(study)
    client.force_login(factories.member(study, "analyst"))
    progress = reverse("analysis_progress", args=[study.pk, analysis.pk])
    assert "No worker is running" in client.get(progress, {"stage": "computing"}).text
    with monkeypatch.context() as patch:
        patch.setattr(doubling, "compute", refuse)
        factories.work()
    assert client.get(progress, {"stage": "computing"})["HX-Refresh"] == "true"
    assert "Ollama is down." in client.get(progress, {"stage": "failed"}).text
    client.post(reverse("retry_analysis", args=[study.pk, analysis.pk]))
    analysis.refresh_from_db()
    assert work.finish(analysis).notes == ["Only a toy."]


def test_tables_and_figures_download_in_every_format(study, client):
    analysis = work.finish(doubling.request(study), figures=True)
    client.force_login(factories.member(study, "analyst"))

    def fetch(kind, *name):
        return client.get(reverse(f"analysis_{kind}", args=[study.pk, analysis.pk, *name]))

    assert "'=x,2.0,1e-30" in fetch("table", "doubles", "csv").getvalue().decode()
    sheet = openpyxl.load_workbook(io.BytesIO(fetch("table", "doubles", "xlsx").getvalue())).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [("=x", "s"), ("3/12", "s")]
    for extension, start in {"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}.items():
        assert fetch("figure", "dot", extension).getvalue().startswith(start)
    assert "style-src 'unsafe-inline'" in fetch("picture", "dot")["Content-Security-Policy"]
