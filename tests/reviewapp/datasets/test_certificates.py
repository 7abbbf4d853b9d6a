import io
import zipfile
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import reverse
from openpyxl import load_workbook

from reviewapp.access.actors import SYSTEM
from reviewapp.access.tokens import create_token
from reviewapp.datasets.adopting import adopt, undo_adoption
from reviewapp.datasets.certificates import BEFORE_ERASURE, CAVEAT, certificates_in
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.snapshots import Frozen
from reviewapp.privacy.erasure import erase_case
from reviewapp.references.adjudication import disputes_of, settle
from reviewapp.reviews.models import Item, Method
from reviewapp.reviews.sampling import Sampling
from reviewapp.runs.operations import add_new_cases
from reviewapp.studies.operations import publish_schema
from tests import factories
from tests.commands import command
from tests.datasets import edit
from tests.reviewapp.datasets.test_freezing import SCHEMA, freeze
from tests.reviewapp.privacy.marked import tables_holding

pytestmark = pytest.mark.django_db
HTMX = {"HX-Request": "true"}


def certify(run, *fields, disagree=(), **options):
    sampling = Sampling(method=Method.CERTIFYING, threshold=0.6, size=0, seed=1, fields=fields)
    round_ = factories.open_round(run, sampling=sampling, **options)
    return factories.close(factories.review_all(round_, disagree=disagree))


@pytest.fixture
def run():
    return factories.run(factories.study(cases=4), name="First", fields=["sex", "ecog_status"])


def held(version):
    version.refresh_from_db()
    return {one.field: one for one in Frozen(version).certificates().of_every_field}


def decisions(version):
    return {key: one.decision for key, one in held(version).items()}


def test_certifying_gives_a_new_version_with_the_same_hash_and_an_edit_keeps_its_certificate(run):
    before = freeze(run.study)
    round_ = certify(run, "sex")
    after = freeze(run.study)
    assert (after.number, after.digest) == (2, before.digest)
    assert decisions(before) == {"sex": "none", "ecog_status": "none"}
    assert decisions(after) == {"sex": "certified", "ecog_status": "none"}
    sex = held(after)["sex"]
    assert (sex.threshold, sex.accuracy_low, sex.errors, sex.reviewed) == (0.6, 0.75, 0, 3)
    assert (sex.cohort, sex.round, sex.run) == (4, round_.name, "First")
    assert freeze(run.study) == after
    edit(run.study, "sex", "female")
    assert held(freeze(run.study))["sex"] == sex


def test_each_field_has_the_latest_round_that_tried_it(run):
    certify(run)
    certify(run, "ecog_status", disagree={(f"C{n}", "ecog_status") for n in range(1, 5)})
    assert decisions(freeze(run.study)) == {"sex": "certified", "ecog_status": "below"}


def test_a_certificate_follows_a_rename_and_ends_with_another_run_or_definition():
    study = factories.study(cases=3, schema_source=SCHEMA)
    values = {f"C{number}": {"grade": "low", "size": "4"} for number in range(1, 4)}
    certify(factories.values(study, values))
    first = freeze(study)
    then = held(first)
    source = SCHEMA.replace('key = "grade"', 'key = "level"\nid = "grade"')
    publish_schema(actor=SYSTEM, study=study, source=source)
    assert decisions(freeze(study)) == {"level": "certified", "size": "certified"}

    adopt(actor=SYSTEM, source=factories.values(study, {case: {"size": "4"} for case in values}))
    now = held(freeze(study))
    assert (now["size"].decision, now["size"].accuracy_low) == ("outdated", None)
    assert "not the one adopted" in now["size"].reading
    assert now["level"].decision == "certified"

    publish_schema(actor=SYSTEM, study=study, source=source.replace("The grade.", "The worst."))
    assert "new definition" in held(freeze(study))["level"].reading
    assert held(first) == then


def test_it_ends_when_the_run_reads_more_or_a_report_changes_and_can_be_renewed(run, client):
    study = run.study
    certify(run, "sex")
    factories.reports(study, "C5", consultation="He is a man.")
    unread = Frozen(freeze(study)).certificates()
    assert [one.cohort for one in unread.certified] == [4]
    assert "covers only 4 of the dataset's 5 cases" in unread.notes()[-1]
    client.force_login(factories.member(study, "analyst"))
    notice = client.get(reverse("dataset_changes", args=[study.pk]), headers=HTMX).text
    assert "leaves out 1 of the 5 cases" in notice

    add_new_cases(actor=SYSTEM, run=run)
    factories.work()
    assert "has read more cases" in held(freeze(study))["sex"].reading
    certify(run, "sex")
    assert held(freeze(study))["sex"][2:4] == (
        "certified",
        "Certified at least 60% accurate in these 5 cases.",
    )
    assert "covers only" not in held(freeze(study))["sex"].limits
    factories.reports(study, "C1", consultation="She is a woman.")
    assert decisions(freeze(study))["sex"] == "outdated"


def test_a_run_of_some_cases_does_not_certify_what_an_earlier_run_gives(run):
    some = factories.values(run.study, {f"C{n}": {"sex": "male"} for n in range(1, 4)})
    adopt(actor=SYSTEM, source=some)
    certify(some)
    sex = held(freeze(run.study))["sex"]
    assert (sex.decision, "come from the run “First”" in sex.reading) == ("outdated", True)


def renewal(client, study):
    steps = client.get(reverse("study", args=[study.pk]), headers=HTMX).context["steps"]
    return next((step for step in steps if step.title == "Renew the certificates"), None)


def preview_of(client, form):
    data = {field.name: field.value() for field in form if field.value() is not None}
    return client.post(reverse("preview_round", args=[form.dataset.study.pk]), data).text


def test_the_run_that_is_blamed_is_the_one_that_gives_the_other_cases(run):
    adopt(actor=SYSTEM, source=factories.run(run.study, name="Second", fields=["sex"]))
    some = factories.values(run.study, {f"C{n}": {"sex": "male"} for n in range(1, 4)})
    adopt(actor=SYSTEM, source=some)
    certify(some)
    assert "come from the run “Second”" in held(freeze(run.study))["sex"].reading


def test_an_imported_run_of_some_cases_is_warned_of_and_leads_to_undoing_it(run, client):
    study = run.study
    certify(run, "sex")
    some = factories.values(study, {f"C{n}": {"sex": "male"} for n in range(1, 4)}, name="Some")
    client.force_login(factories.member(study, "coordinator"))
    page = unescape(client.get(reverse("adopt_run", args=[study.pk, some.pk])).text)
    for said in (page, command("adopt", study, "--run", "Some", "--dry-run")[1]):
        assert "would no longer hold: Sex. Certified fields would go from 1 of 2 to 0 of 2" in said
        assert "“Some” covers only 3 of the dataset's 4 cases" in said
    assert "went from 1 of 2 to 0 of 2" in command("adopt", study, "--run", "Some")[1]

    asked = {"method": "certifying", "run": some.pk}
    form = client.get(reverse("new_round", args=[study.pk]), asked).context["form"]
    assert "cannot certify that field of the dataset" in preview_of(client, form)
    opening = ("open", "--round", "Vain", "--run", "Some", "--certify", "0.6", "--dry-run")
    assert "Undo its adoption" in command("round", study, *opening)[1]
    assert renewal(client, study).action == "Undo the adoption…"
    certify(some)
    undoing = renewal(client, study).url
    client.post(undoing, {"agreed": client.get(undoing).context["preview"].stamp})
    assert renewal(client, study).action == "See the certificates"
    assert decisions(freeze(study))["sex"] == "certified"


def test_a_run_of_some_cases_reads_the_rest_and_then_renews_the_lapsed_fields(run, client):
    study = run.study
    certify(run, "sex")
    certify(run, "ecog_status")
    some = factories.run(study, fields=["sex", "ecog_status", "smoking_history"], limit=2)
    adopt(actor=SYSTEM, source=some)
    client.force_login(factories.member(study, "coordinator"))
    assert "Read the 2 other cases" in client.get(renewal(client, study).url).text

    add_new_cases(actor=SYSTEM, run=some)
    factories.work()
    form = client.get(renewal(client, study).url).context["form"]
    assert form["run"].value() == some.pk
    assert set(form["field_keys"].value()) == {"sex", "ecog_status"}
    assert "cannot certify" not in preview_of(client, form)
    certify(some, *form["field_keys"].value())
    assert renewal(client, study) is None


def test_a_run_that_is_not_adopted_is_offered_the_fields_of_the_last_round(run, client):
    certify(run, "sex")
    asked = {"method": "certifying", "run": factories.run(run.study, fields=run.field_keys).pk}
    client.force_login(factories.member(run.study, "coordinator"))
    form = client.get(reverse("new_round", args=[run.study_id]), asked).context["form"]
    assert form["field_keys"].value() == ["sex"]


def test_a_score_that_the_rules_work_out_from_another_run_is_not_certified():
    study = factories.study(cases=3)
    certify(factories.run(study, fields=["sex", "prior_conditions", "charlson_score"]))
    other = factories.values(study, {"C1": {"prior_conditions": "dementia; leukemia"}})
    adopt(actor=SYSTEM, source=other)
    now = held(freeze(study))
    assert now["sex"].decision == "certified"
    assert "The clinical rules have changed" in now["charlson_score"].reading


def adopt_as_offered(client, url):
    page = client.get(url).context
    ticked = {field.name: field.value() for field in page["form"]}
    assert client.post(url, ticked | {"agreed": page["preview"].stamp}).status_code == 302


def test_a_field_that_the_rules_join_to_another_run_leads_to_adopting_one_for_both(client):
    study = factories.study(cases=3)
    first = factories.run(study, name="First", fields=["sex", "prior_conditions", "charlson_score"])
    certify(first, "charlson_score")
    written = {f"C{n}": {"sex": "male", "prior_conditions": "leukemia"} for n in range(1, 4)}
    adopt(actor=SYSTEM, source=(other := factories.values(study, written)))
    certify(first, "charlson_score")
    assert decisions(freeze(study))["charlson_score"] == "outdated"

    client.force_login(factories.member(study, "analyst"))
    assert (renewal(client, study).action, renewal(client, study).url) == ("Adopt the run…", "")
    client.force_login(factories.member(study, "coordinator"))
    step = renewal(client, study)
    assert "no round can certify" in step.summary
    asked = {"method": "certifying", "run": first.pk}
    form = client.get(reverse("new_round", args=[study.pk]), asked).context["form"]
    assert f'href="{step.url}"' in unescape(preview_of(client, form))
    opening = ("round", study, "open", "--round", "Vain", "--run", "First", "--dry-run")
    assert "no round can certify" in command(*opening)[1]
    assert "no round can certify" not in command(*opening, "--fields", "sex")[1]

    adopt_as_offered(client, step.url)
    assert decisions(freeze(study))["charlson_score"] == "certified"
    assert Dataset.current(study).givers["sex"] == other


@pytest.mark.django_db(transaction=True)
def test_where_no_run_has_all_the_joined_fields_one_is_started_adopted_and_certified(client):
    study = factories.study(cases=3)
    certify(factories.run(study, fields=["sex", "charlson_score"]))
    written = {f"C{n}": {"prior_conditions": "dementia"} for n in range(1, 4)}
    adopt(actor=SYSTEM, source=factories.values(study, written))
    adopt(actor=SYSTEM, source=factories.run(study, fields=["sex", "charlson_score"]))
    adopt(actor=SYSTEM, source=factories.values(study, written))
    client.force_login(factories.member(study, "coordinator"))

    form = client.get(renewal(client, study).url).context["form"]
    assert form["field_keys"].value() == ["sex"]
    assert "no round can certify" not in preview_of(client, form)
    certify(study.runs.get(pk=form["run"].value()), "sex")

    step = renewal(client, study)
    assert step.action == "Start a run"
    joined = parse_qs(urlsplit(step.url).query)["field"]
    assert set(joined) == {"prior_conditions", "charlson_score"}
    whole = factories.run(study, fields=joined)
    adopt_as_offered(client, renewal(client, study).url)
    form = client.get(renewal(client, study).url).context["form"]
    assert (form["run"].value(), form["field_keys"].value()) == (whole.pk, ["charlson_score"])
    certify(whole, "charlson_score")
    assert not certificates_in(Dataset.current(study)).outdated


def test_a_value_that_a_rule_took_from_a_field_that_is_not_adopted_is_not_certified(client):
    study = factories.study(cases=3)
    run = factories.values(
        study,
        {f"C{n}": {"ecog_status": "Not inferred", "karnofsky_status": "80"} for n in (1, 2, 3)},
    )
    certify(run, "ecog_status")
    undo_adoption(actor=SYSTEM, adoption=run.adoptions.get())
    adopt(actor=SYSTEM, source=run, fields=["ecog_status"])
    assert decisions(freeze(study)) == {"ecog_status": "outdated"}
    client.force_login(factories.member(study, "coordinator"))
    adopt_as_offered(client, renewal(client, study).url)
    assert decisions(freeze(study))["ecog_status"] == "certified"


def test_a_panel_that_cannot_be_trusted_certifies_nothing_and_its_freeze_says_so(run, client):
    round_ = certify(run, "sex")
    client.force_login(factories.member(run.study, "coordinator"))
    pages = [reverse(name, args=[run.study_id, round_.pk]) for name in ("results", "adjudication")]
    assert not any("This panel cannot be trusted" in client.get(page).text for page in pages)

    sampling = Sampling(method=Method.CERTIFYING, threshold=0.6, size=0, seed=1)
    round_ = factories.review_all(factories.open_round(run, sampling=sampling))
    round_.seats.update(is_inattentive=True)
    factories.close(round_)
    sex = held(freeze(run.study))["sex"]
    assert (sex.decision, sex.accuracy_low) == ("undecided", None)
    assert "missed the planted values" in sex.reading
    for name in ("results", "adjudication"):
        page = client.get(reverse(name, args=[run.study_id, round_.pk])).text
        assert "This panel cannot be trusted" in page
        assert 'name="anyway"' in page
    client.post(reverse("freeze_reference", args=[run.study_id, round_.pk]), {"anyway": ""})
    assert round_.references.get().adoptions.exists()


def test_the_reference_of_a_panel_that_cannot_be_trusted_waits_to_be_adopted(run, client):
    def adopted():
        return [share.source.version for share in Dataset.current(study).references]

    study, round_ = run.study, factories.open_round(run, size=1, name="Idle")
    factories.review_all(round_, disagree={(f"C{n}", "sex") for n in range(1, 5)})
    round_.seats.update(is_inattentive=True)
    [dispute] = disputes_of(actor=SYSTEM, round_=factories.close(round_))
    settle(actor=SYSTEM, item=dispute.item, answer="female", revision=0)
    rows, said = command("export", study, "reference", "--round", "Idle")
    assert (len(rows), adopted()) == (2, [])
    assert "cannot be trusted" in said
    assert "--reference Idle" in said

    analyst = factories.member(study, "analyst")
    headers = {"Authorization": f"Bearer {create_token(actor=analyst, name='Test')}"}
    for route, key in (("rounds", "cannot_be_trusted"), ("references", "caution")):
        assert client.get(f"/api/studies/{study.pk}/{route}/", headers=headers).json()["results"][
            0
        ][key]

    scored = command("analyze", study, "benchmark", "--reference", "Idle", "--run", run.name)
    assert "cannot be trusted" in scored[1]
    assert "cannot be trusted" in command("adopt", study, "--reference", "Idle")[1]
    settle(actor=SYSTEM, item=dispute.item, answer="Not inferred", revision=1)
    command("export", study, "reference", "--round", "Idle")
    assert adopted() == [2]


def test_a_versions_certificates_hold_nothing_of_a_case():
    study = factories.study(cases=3)
    factories.reports(study, "zebra", consultation="He is a man, and keeps a zebra.")
    certify(factories.run(study, fields=["sex"]))
    version = freeze(study)
    assert BEFORE_ERASURE not in Frozen(version).certificates().notes()
    erase_case(actor=SYSTEM, case=study.cases.get(identifier="zebra"))
    assert not tables_holding("zebra")
    assert (held(version)["sex"].cohort, held(freeze(study))["sex"].cohort) == (4, 3)
    assert BEFORE_ERASURE in Frozen(version).certificates().notes()


def test_exports_commands_and_the_api_give_a_versions_own_certificates(run, client, tmp_path):
    study = run.study
    certify(run, "sex")
    freeze(study)
    factories.reports(study, "C1", consultation="She is a woman.")
    rows, said = command("dataset", study, "certificates", "1")
    expected = [("sex", "certified"), ("ecog_status", "none")]
    assert [(row["field"], row["decision"]) for row in rows] == expected
    assert f"Certified fields, 1 of 2: Sex at 60.0%.\n{CAVEAT}" in said
    assert command("dataset", study, "certificates")[0][0]["decision"] == "outdated"
    assert command("dataset", study, "versions")[0][0]["certified"] == "1"

    def exported(form):
        out = tmp_path / form
        command("export", study, "dataset", "--version", "1", "--format", form, "--out", out)
        return io.BytesIO(out.read_bytes())

    for_r = zipfile.ZipFile(exported("r"))
    assert b"sex,Sex,certified," in for_r.read("certificates.csv")
    assert CAVEAT in for_r.read("sources.txt").decode()
    assert b"Certified fields, 1 of 2" in zipfile.ZipFile(exported("redcap")).read("dictionary.csv")
    _, *rows = load_workbook(exported("xlsx"))["certificates"].values
    assert [(row[0], row[2]) for row in rows] == expected

    token = create_token(actor=factories.member(study, "analyst"), name="Test")
    headers = {"Authorization": f"Bearer {token}"}
    (version,) = client.get(f"/api/studies/{study.pk}/versions/", headers=headers).json()["results"]
    assert [(one["field"], one["decision"]) for one in version["certificates"]] == expected


@pytest.mark.django_db(transaction=True)
def test_the_pages_follow_a_decision_that_takes_a_certificate_away(run, client):
    def page(name, *ids, **options):
        return client.get(reverse(name, args=[run.study_id, *ids]), **options).text

    sampling = Sampling(method=Method.CERTIFYING, threshold=0.6, size=0, seed=1, fields=["sex"])
    round_ = factories.open_round(run, sampling=sampling)
    doubter, *others = factories.panel(round_)
    doubted = {(f"C{number}", "sex") for number in range(1, 5)}
    while factories.review(round_, doubter, disagree=doubted) + sum(
        factories.review(round_, reviewer) for reviewer in others
    ):
        pass
    factories.close(round_)
    freeze(run.study)
    client.force_login(factories.member(run.study, "coordinator"))
    assert "Certified fields: 1 of 2" in page("dataset_changes", headers=HTMX)
    assert "certificates have changed" not in page("study", headers=HTMX)

    for item in Item.objects.filter(case__round=round_, disagree=1):
        settle(actor=SYSTEM, item=item, answer="Not inferred", revision=0)
    assert "Certified fields: 0 of 2" in page("dataset_changes", headers=HTMX)
    assert "certificates have changed since version 1" in page("study", headers=HTMX)
    assert "Certified at least 60%" not in page("versions")
    assert "Certified at least 60%" in page("version", 1)
    client.force_login(factories.member(run.study, "reviewer"))
    assert "Certified" not in page("dataset_changes", headers=HTMX)


def test_a_lower_limit_is_never_shown_as_more_than_it_is():
    run = factories.run(factories.study(cases=6), fields=["sex"])
    certify(run, "sex")
    (sex,) = certificates_in(Dataset.current(run.study)).certified
    assert sex.accuracy_low == 0.666  # four of the six
