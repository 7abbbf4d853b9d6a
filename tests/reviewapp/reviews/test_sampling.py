import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.errors import Refused
from reviewapp.files.rows import Row
from reviewapp.reviews.frames import lengths_of
from reviewapp.reviews.limits import limits_of
from reviewapp.reviews.models import Item, Method
from reviewapp.reviews.sampling import Sampling, draw
from reviewapp.runs.importing import import_values
from reviewapp.runs.rules import reapply_rules
from reviewapp.runs.values import results_of
from tests import factories
from tests.stand_in import cut_off

pytestmark = pytest.mark.django_db


@pytest.fixture
def run():
    """Four cases with both reports, and four with a sparse pathology report."""
    study = factories.study(cases=4)
    for number in range(4):
        factories.reports(study, f"P{number}", pathology="Perineural invasion: present.")
    return factories.run(study)


def imported(study, *cells):
    columns = ("case_id", "field", "value")
    rows = [Row("row", dict(zip(columns, each, strict=True))) for each in cells]
    import_values(actor=SYSTEM, study=study, name="Imported", rows=rows)
    return study.runs.get(name="Imported")


def ids(round_):
    return sorted(round_.cases.values_list("run_case__case__identifier", flat=True))


def test_invariant_8_every_case_can_be_drawn_and_the_draw_can_be_repeated(run):
    round_ = factories.open_round(run, size=4, seed=5)
    again = draw(run, Sampling.model_validate(round_.sampling))
    assert list(again.drawn["case_id"]) == ids(round_)
    assert (again.cases["probability"] > 0).all()
    assert sum(1 / case.probability for case in round_.cases.all()) == pytest.approx(8)
    assert [(each["cases"], each["drawn"]) for each in round_.coverage["strata"]] == [(4, 2)] * 2
    assert not list(limits_of(round_))


def test_not_inferred_is_counted_as_the_rules_leave_it(run):
    counted = draw(run, Sampling(size=1, seed=0)).cases.set_index("run_case")["not_inferred"]
    cases = dict(results_of(run, run.current_cases))
    assert any(each.final.state != each.raw.state for case in cases.values() for each in case)
    for run_case, results in cases.items():
        assert counted[run_case.pk] == sum(each.final.state == "not_inferred" for each in results)


def test_a_round_is_refused_if_the_run_changed_since_its_preview(run):
    previewed = draw(run, Sampling(size=2, seed=1)).frame.digest
    assert factories.open_round(run, size=2, previewed=previewed)
    other = factories.run(run.study)
    with pytest.raises(Refused, match="Check the new preview"):
        factories.open_round(other, size=2, previewed=previewed)


def test_cutoffs_leave_cases_out_and_the_round_says_so(run):
    published = run.schema_version.schema.sampling.cutoffs
    cutoffs = {"pathology": published["pathology"]}
    round_ = factories.open_round(run, sampling=Sampling(size=3, seed=1, cutoffs=cutoffs))
    assert [case_id[0] for case_id in ids(round_)] == ["C"] * 3
    assert "excluded 4 of 8 cases (50%)" in next(limits_of(round_))
    assert set(draw(run, Sampling(size=1, seed=0)).cases["reports"]) <= set(published)


def test_a_simple_sample_gives_every_case_the_same_chance(run):
    round_ = factories.open_round(run, sampling=Sampling(size=2, seed=1, method=Method.SIMPLE))
    assert [case.probability for case in round_.cases.all()] == [0.25, 0.25]


def test_chosen_cases_are_unweighted_and_unknown_ones_are_named(run):
    chosen = Sampling(seed=1, method=Method.CHOSEN, case_ids=("P1", "C2", "P1"))
    round_ = factories.open_round(run, sampling=chosen)
    assert ids(round_) == ["C2", "P1"]
    assert {case.probability for case in round_.cases.all()} == {1}
    assert "stand for no cohort" in next(limits_of(round_))
    with pytest.raises(Refused, match=r"X9 \(not in this run\), c1 \(not in this run\)\.$"):
        draw(run, Sampling(seed=1, method=Method.CHOSEN, case_ids=("C1", "X9", "c1")))


def test_a_subset_of_fields_and_a_queue_of_flagged_values():
    run = imported(
        factories.study(),
        *[(case, "sex", "female") for case in ("C1", "C2", "C3")],
        ("C1", "pack_years", "525"),
        ("C2", "pack_years", "20"),
    )
    subset = factories.open_round(run, sampling=Sampling(size=2, seed=1, fields=("pack_years",)))
    assert ids(subset) == ["C1", "C2"]
    flagged = factories.open_round(run, sampling=Sampling(size=50, seed=1, method=Method.FLAGGED))
    assert [each.shown.answer for each in Item.objects.filter(case__round=flagged)] == ["525"]


def test_failed_and_unfinished_cases_are_counted_and_never_drawn(stand_in):
    stand_in.script = [None, cut_off]
    run = factories.run(factories.study(cases=2), model=stand_in.model)
    round_ = factories.open_round(run, size=1)
    assert ids(round_) == ["C2"]
    assert "could not be drawn: 1 failed" in next(limits_of(round_))
    with pytest.raises(Refused, match="more than the 1 available; left out: 1 failed"):
        draw(run, Sampling(size=2, seed=1))

    lengths = lengths_of(run)
    assert lengths.are_tokens
    case = round_.cases.get().run_case
    assert lengths.by_run_case[case.pk] == max(call.prompt_tokens for call in case.calls.all())

    busy = factories.run(run.study, finish=False)
    with pytest.raises(Refused, match="still at work"):
        draw(busy, Sampling(size=1, seed=1))
    busy.state = busy.State.PAUSED
    with pytest.raises(Refused, match="2 unfinished"):
        draw(busy, Sampling(size=1, seed=1))


def test_a_case_without_reports_cannot_be_reviewed():
    run = imported(factories.study(cases=1), ("C1", "sex", "F"), ("Bare", "sex", "F"))
    assert draw(run, Sampling(size=1, seed=1)).coverage.left_out == {"without reports": 1}
    with pytest.raises(Refused, match=r"Bare \(without reports\)"):
        draw(run, Sampling(seed=1, method=Method.CHOSEN, case_ids=("Bare",)))


def test_a_tryout_cannot_be_reviewed(run):
    run.schema_version = run.study.schema_versions.create(source=run.schema_version.source)
    run.save()
    with pytest.raises(Refused, match="try-out"):
        factories.open_round(run)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"size": 0}, "at least 1 case"),
        ({"size": 1, "fields": ("nonsense",)}, "did not extract nonsense"),
        ({"size": 1, "method": "simple", "cutoffs": {"pathology": 3}}, "only with a stratified"),
        ({"size": 1, "case_ids": ("C1",)}, "only with “Chosen cases”"),
        ({"method": "chosen"}, "List the ids"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, words):
    with pytest.raises(Refused, match=words):
        draw(factories.run(factories.study(cases=1)), Sampling(seed=1, **settings))


def test_invariant_3_items_keep_the_correction_that_was_shown(run):
    round_ = factories.open_round(run, size=8)
    shown = Item.objects.filter(case__round=round_).exclude(correction=None)
    first_rules = run.rules_id
    assert reapply_rules(actor=SYSTEM, run=run, as_published=True).pk != first_rules
    assert {item.correction.rules_id for item in shown} == {first_rules}
