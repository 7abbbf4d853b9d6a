"""A real report through a real Ollama, then through review to an exported reference."""

import csv

import pytest

from reviewapp.runs.models import Call, Run
from tests import factories, needs
from tests.commands import command, read_csv

REPORTS = 1  # each takes the model a minute


@pytest.mark.django_db(transaction=True)
def test_a_real_report_goes_through_a_real_model_to_a_reference(settings, tmp_path):
    settings.OLLAMA_HOSTS = [needs.ollama()]
    rows = read_csv(needs.shared("data/tcga-hnsc/reports.csv"))
    shortest = sorted(
        (row for row in rows if row["text"].strip()), key=lambda row: len(row["text"])
    )
    with (tmp_path / "reports.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(shortest[:REPORTS])

    command("import_reports", "tcga", tmp_path / "reports.csv")
    (summary,), said = command(
        "extract", "tcga", "--run", "real", "--model", needs.TEST_MODEL, "--threads", 1
    )
    assert summary["done"] == str(REPORTS), said
    assert [call.prompt for call in Call.objects.all()] == ["P1", "P2"] * REPORTS
    assert all(call.output_tokens for call in Call.objects.all())

    round_ = factories.open_round(Run.objects.get(), name="panel")
    for reviewer in factories.panel(round_):
        factories.review(round_, reviewer)
    factories.close(round_)
    whole = ["--case-ids", "--doubtful", "keep"]
    reference, _ = command("export", "tcga", "reference", "--round", "panel", *whole)
    values, _ = command("export", "tcga", "values", "--run", "real")
    assert len(reference) == REPORTS * 30
    assert {(row["case_id"], row["field"], row["reviewed_value"]) for row in reference} == {
        (row["case_id"], row["field"], row["value"]) for row in values
    }
