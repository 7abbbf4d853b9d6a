"""What release 0.1.0 left unsaid in a result's settings is worked out from the study."""

from importlib import import_module

import pytest
from django.apps import apps

from reviewapp.analyses.outdated import why_outdated
from reviewapp.cohorts.pins import RunPin
from tests import factories
from tests.reviewapp.analyses import studies

pytestmark = pytest.mark.django_db
migration = import_module("reviewapp.analyses.migrations.0002_typed_requests")


def as_released(study, run, **pinned):
    sources = {
        "schema": study.schema_version.pk,
        "run": RunPin.of(run).model_dump() | pinned,
        "references": [],
        "outcomes": study.outcome_tables.get().pk,
        "filter": None,
        "cases": study.cases.count(),
    }
    settings = {"variables": ["sex"], "sources": sources}
    stored = {"as_published": False, "seed": 0, "versions": {}, "digest": f"of {run}"}
    return study.analyses.create(kind="cohort", title="The cohort", settings=settings, **stored)


def reasons(analysis):
    analysis.refresh_from_db()
    return why_outdated(analysis)


def test_a_run_that_was_chosen_is_told_from_one_that_a_fuller_run_replaced():
    study = studies.study()
    first = study.runs.get()
    replaced = as_released(study, first)
    other = factories.values(study, studies.values(3), name="Other")
    fullest = factories.values(study, studies.values(5), name="Fullest")
    first.adoptions.update(run=fullest)
    chosen, usual = as_released(study, other), as_released(study, fullest)
    migration.type_requests(apps, None)
    assert (reasons(chosen), reasons(usual)) == ([], [])
    assert "The run “Fullest” has been adopted." in reasons(replaced)


def test_a_result_from_after_a_retry_stays_current():
    study = studies.study()
    run = study.runs.get()
    run.cases.filter(case__identifier="C1").update(is_current=False)
    analysis = as_released(study, run, cases=39)
    migration.type_requests(apps, None)
    assert reasons(analysis) == []
