import re

import numpy as np
import pandas as pd
import pytest

from analytics.survival.raking import rake
from benchmarks.bootstrap import simulate
from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.again import compute_again
from reviewapp.analyses.outdated import why_outdated
from reviewapp.analyses.work import finish
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.editing import edit_value
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.samples import is_random_sample, sample_of
from reviewapp.reviews.models import Method
from reviewapp.reviews.sampling import Sampling
from tests import factories, references
from tests.commands import command

pytestmark = pytest.mark.django_db
PNI = "perineural_invasion"
CASES = simulate(200, hazard=0.03).rename_axis("id")
RIGHT = pd.Series(np.where(CASES["hpv"], "absent", "present"), dtype="category")
READ = RIGHT.where(CASES.index % 5 > 0, "present")
DRAWN = CASES.index[::2]


def misread_study():
    study = factories.study(cases=0)
    factories.outcomes(study, CASES[["months", "event", "age"]].to_csv())
    smoking = np.where(CASES["smoker"], "current", "never")
    factories.values(
        study, {str(at): {PNI: READ[at], "smoking_history": smoking[at]} for at in CASES.index}
    )
    return study


@pytest.fixture
def study():
    return misread_study()


@pytest.fixture
def audit(study, tmp_path):
    def imported(answers, *flags, name="Audit"):
        path = tmp_path / "audit.csv"
        answers.rename_axis("case_id").rename(PNI).to_csv(path)
        command("import_reference", study, path, "--reference", name, "--replace", *flags)
        return study.references.filter(name=name).first()

    return imported


def raked(study, *flags, variables=f"age,{PNI}"):
    rows, said = command("analyze", study, "cox", "--variables", variables, *flags)
    return [row for row in rows if row["method"] == "raked"], said


def expected(right):
    extracted, truth = (CASES[["age"]].assign(pni=values) for values in (READ, right))
    ratios = rake(CASES, extracted, [truth.loc[DRAWN]], pd.Series(2.0, DRAWN)).ratios
    return pytest.approx(list(ratios.loc[1, ["hr", "hr_low", "hr_high"]]), rel=1e-6)


def ratio(rows):
    return [float(rows[1][column]) for column in ("hr", "low", "high")]


def test_only_a_declared_random_sample_corrects_and_it_needs_no_adopting(study, audit):
    adopt(actor=SYSTEM, source=audit(RIGHT[:120], name="Convenient"))
    audit(RIGHT[DRAWN])
    rows, said = raked(study)
    assert not rows
    size = int(re.search(r"review a random sample of (\d+) cases", said)[1])
    samples = np.random.default_rng(1).permuted(np.tile(CASES["event"], (2000, 1)), axis=1)
    assert 0.93 < np.mean(samples[:, :size].sum(axis=1) >= 15) < 0.98

    audit(RIGHT[DRAWN], "--random-sample")
    assert "random samples" in why_outdated(study.analyses.get())[0]
    rows, said = raked(study)
    assert [(row["term"], row["n"]) for row in rows] == [
        ("age", "100"),
        (f"{PNI}: Present vs Absent", "100"),
    ]
    assert ratio(rows) == expected(RIGHT)
    forecast = study.analyses.first().table("more-review").records[1]
    assert 0 < forecast["with_25"] < forecast["with_50"] < forecast["with_200"] < 0.5

    audit(RIGHT[DRAWN])
    assert not raked(study)[0]


def test_an_edit_mends_a_sampled_case_and_never_what_was_extracted(study, audit):
    adopt(actor=SYSTEM, source=audit(RIGHT[DRAWN], "--random-sample"))
    other = {"absent": "present", "present": "absent"}
    for at in (2, 3):
        case = study.cases.get(identifier=str(at))
        edit_value(
            actor=SYSTEM, case=case, key=PNI, answer=other[RIGHT[at]], reason="Seen.", stamp=None
        )
    assert ratio(raked(study)[0]) == expected(RIGHT.where(CASES.index != 2, other[RIGHT[2]]))


def test_gaps_and_unchecked_fields_and_small_samples(study, audit):
    silent = RIGHT.astype(str).where(CASES.index % 10 > 0, "Not inferred")
    audit(silent[DRAWN], "--random-sample")
    rows, said = raked(study, variables=f"{PNI},smoking_history")
    assert [(row["n"], bool(row["hr"])) for row in rows] == [("100", True)] * 2
    assert "did not check Smoking" in said
    assert raked(study, "--complete-cases")[0][0]["n"] == "80"

    audit(RIGHT[:10], "--random-sample")
    rows, said = raked(study)
    assert [row["hr"] for row in rows] == ["", ""]
    assert "of the 15 events that this model needs" in said


def test_a_sample_outlasts_an_erasure_and_does_not_stand_for_later_cases(study, audit):
    audit(RIGHT[DRAWN], "--random-sample")
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="0"))
    before, _ = raked(study)
    assert before[0]["n"] == "99"

    factories.outcomes(study, "id,months,event,age\nlate,3,1,90")
    audit(RIGHT[DRAWN[1:]], "--random-sample")
    again = finish(compute_again(actor=SYSTEM, analysis=study.analyses.first()))
    assert again.table("cox").records[-1]["hr"] == pytest.approx(ratio(before)[0])
    assert "left out of the corrected ratios: 1." in " ".join(again.notes)


def test_a_round_corrects_only_if_every_case_could_be_drawn():
    study = factories.study(cases=0)
    few = CASES[:60]
    factories.upload(
        study, "case_id,kind,text\n" + "".join(f"{at},pathology,Report {at}.\n" for at in few.index)
    )
    factories.outcomes(study, few[["months", "event", "age"]].to_csv())
    run = factories.values(
        study, {str(at): {PNI: READ[at] if at else "Not inferred"} for at in few.index}
    )
    panel = [factories.member(study, "reviewer")]

    def reviewed(**sampling):
        round_ = factories.open_round(run, panel, sampling=Sampling(seed=1, **sampling))
        factories.review(round_, panel[0])
        return references.frozen(factories.close(round_))

    assert not is_random_sample(reviewed(method=Method.CHOSEN, case_ids=("1", "2")))
    assert not is_random_sample(reviewed(size=2, cutoffs={"pathology": 1}))
    factories.close(factories.open_round(run, sampling=Sampling(method=Method.CERTIFYING, seed=1)))
    rows, said = raked(study)
    assert (rows, "A round that certifies cannot correct them" in said) == ([], True)
    sample = sample_of(reviewed(size=36))
    assert (len(sample.population), sum(sample.weights.values())) == (60, pytest.approx(60))
    assert sorted(set(sample.weights.values())) == pytest.approx([1, 59 / 35])
    rows, _ = raked(study)
    assert (rows[0]["n"], bool(rows[0]["hr"])) == ("36", True)
