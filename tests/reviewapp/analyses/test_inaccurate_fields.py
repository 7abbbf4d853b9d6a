import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.outdated import as_result
from reviewapp.analyses.report import write_report
from reviewapp.datasets.adopting import adopt
from reviewapp.datasets.certificates import certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.commands import command
from tests.reviewapp.analyses import studies
from tests.reviewapp.analyses.studies import CASES, PNI, address
from tests.reviewapp.datasets.test_certificates import certify

pytestmark = pytest.mark.django_db
SAID = "The extraction of Perineural invasion is less than 60% accurate: “Audit” found 0 of"


@pytest.fixture
def study():
    study = factories.study(cases=len(CASES))
    factories.values(study, studies.values(), name="First")
    studies.outcomes(study)
    return study


def show_to_be_below(run):
    certify(run, PNI, disagree={(case, PNI) for case in CASES}, name="Audit")


def test_a_result_names_a_field_that_is_shown_to_be_inaccurate_even_afterwards(client, study):
    command("analyze", study, "cox", "--variables", PNI)
    model, other = study.analyses.get(), studies.described(study, "sex")
    assert not as_result(model).warnings
    show_to_be_below(study.runs.get())

    client.force_login(factories.member(study, "analyst"))
    assert SAID in client.get(address("cohort_result", study, model.pk)).text
    assert f"Warning: {SAID}" in command("analyze", study, "show", model.pk)[1]
    model.stage = model.Stage.DONE
    assert f"Warning: {SAID}" in write_report(actor=SYSTEM, study=study, analyses=[model])
    assert not as_result(other).warnings

    source = study.schema_version.source.replace(PNI, "pni")
    source = source.replace('key = "pni"', f'key = "pni"\nid = "{PNI}"')
    publish_schema(actor=SYSTEM, study=study, source=source)
    assert as_result(study.analyses.get(pk=model.pk)).warnings


def test_the_warning_outlasts_a_corrected_report():
    run = factories.run(study := factories.study(cases=6), fields=["sex"])
    certify(run, "sex", disagree={(f"C{n}", "sex") for n in range(1, 7)})
    factories.reports(study, "C1", consultation="He is a man.")
    (outdated,) = certificates_in(Dataset.current(study)).outdated
    assert (outdated.field, "below the threshold" in outdated.reading) == ("sex", True)
    assert as_result(studies.described(study, "sex")).warnings


def test_a_result_is_not_blamed_for_a_run_that_it_did_not_read(study):
    before = studies.described(study, PNI)
    adopt(actor=SYSTEM, source=(second := factories.values(study, studies.values(), name="Second")))
    show_to_be_below(second)
    assert not as_result(before).warnings
    assert as_result(studies.described(study, PNI)).warnings


def test_a_result_keeps_its_warning_when_another_run_is_adopted(study):
    before = studies.described(study, PNI)
    show_to_be_below(study.runs.get())
    adopt(actor=SYSTEM, source=factories.values(study, studies.values(), name="Second"))
    assert as_result(before).warnings
    assert not as_result(studies.described(study, PNI)).warnings


def test_no_form_ticks_an_inaccurate_field_and_each_says_why(client, study):
    factories.outcomes(study, "id,months,event\n" + "".join(f"{case},9,1\n" for case in CASES))
    client.force_login(factories.member(study, "analyst"))

    def form(kind):
        page = client.get(address("survival", study, analysis=kind))
        ticked = [page.context["form"].initial[role] for role in page.context["form"].roles]
        return any(PNI in keys for keys in ticked), page.text.count(SAID)

    assert form("survival") == form("univariate") == (True, 0)
    show_to_be_below(study.runs.get())
    assert form("survival") == form("univariate") == (False, 1)
