"""A reference's way out of a study, and into another."""

import hashlib
import io
import json
import zipfile

import pytest

from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.benchmark.operations import rank_runs
from reviewapp.benchmarking.embeddings import choose_scoring
from reviewapp.errors import Refused
from reviewapp.files.sources import File
from reviewapp.references import copies
from reviewapp.references.copies import import_copy
from reviewapp.references.exporting import export_key, export_reference
from reviewapp.references.models import Reference
from tests import factories, needs, references
from tests.commands import command
from tests.references import release
from tests.reviewapp.reviews.panels import agree_with_all, vote
from tests.stand_in import EMBEDDING_MODEL

pytestmark = pytest.mark.django_db
DATED = "Back on 12 March 2021 to see Dr. Okafor"
IMAGING = "=Imaging in three months"


@pytest.fixture
def frozen():
    study = factories.study(cases=0)
    written = {
        "MRN-0071": {"sex": "female", "follow_up_plans": DATED},
        "MRN-0072": {"sex": "female", "follow_up_plans": IMAGING},
    }
    for case_id in written:
        factories.reports(study, case_id, consultation=factories.CONSULTATION)
    round_ = agree_with_all(factories.open_round(factories.values(study, written)))
    vote(round_, "MRN-0072", "sex", "male", "male", comment="See page two")
    return references.frozen(factories.close(round_), name="Panel")


def read_copy(data):
    return copies.read_copy(File.of("a.zip", data))


def unzipped(reference, **options):
    data = export_reference(actor=SYSTEM, reference=reference, **options).zipped()
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, folder=""):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(folder + name, data)
    return content.getvalue()


def test_by_default_nothing_in_an_export_says_who_anyone_is(frozen):
    files = unzipped(frozen)
    assert set(files) == {"answers.csv", "answers.jsonl", "schema.toml", "manifest.json"}
    everything = b"".join(files.values()).decode()
    people = [seat.name for seat in frozen.round.panel]
    for secret in ["MRN-007", "Okafor", "61-year-old", "page two", frozen.study.name, *people]:
        assert secret not in everything
    key = {case: name for name, case in export_key(actor=SYSTEM, reference=frozen).rows}
    table = files["answers.csv"].decode()
    assert f"{key['MRN-0072']},sex,male,proposed,female,1,2,0" in table
    assert f"{key['MRN-0071']},follow_up_plans,[withheld],accepted,[withheld],3,0,0" in table
    assert IMAGING not in everything


def test_the_warning_of_a_panel_that_cannot_be_trusted_travels_with_its_zip(tmp_path):
    run = factories.run(factories.study(cases=2), fields=["sex"])
    round_ = factories.review_all(factories.open_round(run, name="Secret round"))
    round_.seats.update(is_inattentive=True)
    files = unzipped(references.frozen(factories.close(round_), name="Panel"))
    assert b"cannot be trusted" in files["WARNING.txt"]
    assert b"Secret round" not in b"".join(files.values())
    said = json.loads(files["manifest.json"])
    assert (said["format_version"], said["origin"]["cannot_be_trusted"]) == (2, True)

    (tmp_path / "a.zip").write_bytes(zipped(files))
    assert "cannot be trusted" in command("import_reference", "New", tmp_path / "a.zip")[1]
    assert "cannot be trusted" in command("adopt", "New", "--reference", "Panel")[1]
    assert unzipped(Reference.objects.get(is_copy=True))["WARNING.txt"] == files["WARNING.txt"]


@pytest.mark.parametrize(
    "text", ["Review with okafor", "As for her sister, 71", "Restain block s19 a4"]
)
def test_a_name_or_number_that_no_pattern_would_find_is_withheld_too(text):
    study = factories.study(cases=0)
    reference = references.reference(
        study, {("71", "sex"): "male", ("72", "follow_up_plans"): text}
    )
    assert text not in b"".join(unzipped(reference).values()).decode()


def test_invariant_8_the_hash_can_be_recomputed_from_an_export_as_the_manual_says(frozen):
    def compact(parts):
        return (json.dumps(parts, ensure_ascii=False, separators=(",", ":")) + "\n").encode()

    def covered(line, column):
        if salt := line["salts"].get(column):
            return [hashlib.sha256(compact([salt, line[column]])).hexdigest()]
        return [line["withheld"][column]] if column in line["withheld"] else line[column]

    release(frozen, IMAGING)
    files = unzipped(frozen)
    assert f",'{IMAGING}" in files["answers.csv"].decode()
    lines = [
        compact(
            [
                *(line[each] for each in ("pseudonym", "field", "status")),
                *(covered(line, each) for each in ("value", "reviewed_value")),
                *(line[each] for each in ("is_unreadable", "agree", "disagree", "missing")),
            ]
        )
        for line in map(json.loads, files["answers.jsonl"].splitlines())
    ]
    schema = hashlib.sha256(files["schema.toml"]).hexdigest()
    whole = compact(["ChartQuorum reference 1", "review", schema]) + b"".join(sorted(lines))
    assert hashlib.sha256(whole).hexdigest() == frozen.digest


@pytest.mark.parametrize("whole", [False, True])
def test_a_copy_has_the_same_hash_whatever_was_withheld_and_can_be_passed_on(frozen, whole):
    files = unzipped(frozen, unreleased=whole, case_ids=whole)
    elsewhere = factories.study(cases=0)
    copy = import_copy(actor=SYSTEM, study=elsewhere, copy=read_copy(zipped(files, "folder/")))
    assert (str(copy.reference), copy.reference.digest) == ("Panel, version 1", frozen.digest)
    assert copy.reference.answers.filter(value=DATED, case__identifier="MRN-0071").exists() == whole
    again = read_copy(zipped(unzipped(copy.reference)))
    assert again.manifest.sha256 == frozen.digest
    assert not import_copy(actor=SYSTEM, study=elsewhere, copy=again).is_new


def test_a_second_export_with_more_text_is_not_taken_for_the_first(frozen):
    def sent():
        return import_copy(actor=SYSTEM, study=elsewhere, copy=read_copy(zipped(unzipped(frozen))))

    elsewhere = factories.study(cases=0)
    first = sent().reference
    release(frozen, IMAGING)
    second = sent().reference
    assert (first.withheld_answers.count(), second.withheld_answers.count()) == (2, 1)
    assert (second.name, second.digest) == ("Panel, with more text", first.digest)
    assert set(second.cases) == set(first.cases)
    assert not sent().is_new


@pytest.mark.parametrize(("released", "scored"), [((), 1), (("Scan",), 3)])
def test_a_copy_is_not_scored_on_what_is_left_of_a_field_that_was_withheld(
    stand_in, client, released, scored
):
    written = {"C1": "Scan", "C2": "Surgery", "C3": "Not inferred"}
    answers = {(case, "follow_up_plans"): text for case, text in written.items()}
    original = references.reference(factories.study(0), answers | {("C1", "sex"): "female"})
    release(original, *released)
    elsewhere = factories.study(cases=0)
    sent = read_copy(zipped(unzipped(original, case_ids=True)))
    copy = import_copy(actor=SYSTEM, study=elsewhere, copy=sent).reference
    silent = {"follow_up_plans": "Not inferred", "sex": "female"}
    run = factories.values(elsewhere, dict.fromkeys(written, silent))
    scoring = choose_scoring(EMBEDDING_MODEL)
    ranked = rank_runs(actor=SYSTEM, reference=copy, runs=[run], scoring=scoring)
    assert factories.analyses.finish(ranked).tables.first().records[0]["n"] == scored
    assert f"withheld, which are not scored: {2 - len(released)}." in ranked.notes[0]
    client.force_login(factories.member(elsewhere, "analyst"))
    assert (
        "the sender withheld" in client.get(f"/studies/{elsewhere.pk}/references/{copy.pk}/").text
    )


def test_back_in_its_own_study_a_copy_finds_its_cases(frozen):
    copy = read_copy(zipped(unzipped(frozen)))
    back = import_copy(actor=SYSTEM, study=frozen.study, copy=copy, name="Back").reference
    assert set(back.cases) == set(frozen.cases) == set(frozen.study.cases.all())


def test_a_changed_damaged_or_newer_export_is_refused(frozen):
    files = unzipped(frozen)
    said = json.loads(files["manifest.json"])
    changed = files["answers.jsonl"].replace(b'"male"', b'"female"')
    covered_up = said | {
        "files": said["files"] | {"answers.jsonl": hashlib.sha256(changed).hexdigest()}
    }
    for edits, words in [
        ({"answers.jsonl": changed}, "has been changed"),
        ({"answers.jsonl": changed, "manifest.json": json.dumps(covered_up)}, "has been changed"),
        ({"manifest.json": json.dumps(said | {"format_version": 99})}, "newer release"),
        ({"manifest.json": "{"}, "damaged"),
    ]:
        with pytest.raises(Refused, match=words):
            read_copy(zipped(files | edits))
    with pytest.raises(Refused, match="not a reference"):
        read_copy(b"case_id,field,value")


def test_the_command_withholds_all_free_text_and_its_zip_starts_a_study(frozen, tmp_path):
    export = ["export", frozen.study, "reference", "--reference", "Panel"]
    rows, said = command(*export, "--zip", tmp_path / "a.zip")
    assert {row["value"] for row in rows} == {"female", "male", "[withheld]"}
    assert "free text is withheld: 2" in said
    assert command(*export, "--doubtful", "withhold")[0] == rows
    assert DATED in {row["value"] for row in command(*export, "--doubtful", "keep")[0]}
    (summary,), said = command("import_reference", "New", tmp_path / "a.zip")
    assert "the sender withheld: 2" in said
    assert list(summary.values())[4:] == ["Panel", "1", "2", "4", frozen.digest]


def test_an_extract_sets_bad_rows_aside_and_a_change_is_its_next_version(tmp_path):
    file, rows = tmp_path / "registry.csv", ["Patient ID;Variable;Value", "007;Sex;M", "7;sex;F"]
    bad = ["8;sex;banana", "8;shoe;9", "8;ecog_status;unknown", "9;sex;M", "9;sex;F"]
    file.write_text("\r\n".join(rows + bad), "utf-16")
    (first,), said = command("import_reference", "s", file, "--reference", "R")
    assert (first["cases"], first["set_aside"]) == ("2", "5")
    assert "row 4 (case 8): “banana” is not one of" in said
    assert command("import_reference", "s", file, "--reference", "R")[0] == [
        first | {"new": "0", "unchanged": "2"}
    ]
    file.write_text("\n".join(rows[:2]))
    (summary,), _ = command("import_reference", "s", file, "--reference", "R", "--replace")
    assert summary["version"] == "2"
    assert Reference.objects.get(version=1).answers.count() == 2


def test_the_tcga_registry_imports_whole():
    registry = needs.shared("data/tcga-hnsc/registry.csv")
    (summary,), _ = command("import_reference", "tcga", registry, "--reference", "Registry")
    assert (summary["answers"], summary["set_aside"]) == ("1436", "0")
