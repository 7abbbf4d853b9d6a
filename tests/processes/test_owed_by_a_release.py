"""Work that an earlier release still owed when it was stopped is done after the upgrade."""

import sqlite3
import zipfile
from contextlib import closing

from tests.installation import Installation
from tests.needs import ROOT

RELEASED = ROOT / "tests" / "released" / "0.1.0"
HELD = "'0123456789abcdef0123456789abcdef', '2020-01-01 00:00:00'"  # a claim, and its lease
# As 0.1.0 leaves its rows when it is killed with a job of each kind under way.
KILLED = f"""
    INSERT INTO runs_run (id, name, source, model, field_keys, variant, selection, has_fixed_cases,
        state, passed_trial, problem, created_at, rules_id, schema_version_id, study_id)
    SELECT 99, 'Stopped', source, model, field_keys, variant, selection, has_fixed_cases,
        state, passed_trial, problem, created_at, rules_id, schema_version_id, study_id
    FROM runs_run WHERE id = 1;
    INSERT INTO runs_runcase (id, is_current, status, slot, claim, lease_until, case_id, run_id)
    VALUES (901, 1, 'waiting', '', NULL, NULL, 1, 99),
        (902, 1, 'sent', 'patterns#0', NULL, '2020-01-01 00:00:00', 2, 99),
        (903, 1, 'working', 'patterns#1', {HELD}, 3, 99),
        (904, 1, 'working', 'storing#0123', {HELD}, 4, 99);
    INSERT INTO runs_runcase_reports (runcase_id, report_id)
    SELECT 900 + case_id, id FROM studies_report WHERE case_id <= 4;

    DELETE FROM analyses_analysis WHERE kind != 'rounds';
    UPDATE analyses_analysis SET (attempts, claim, lease_until) = (1, {HELD});

    INSERT INTO studies_upload VALUES (1, 'late.csv', datetime('now'), 1);
    INSERT INTO studies_uploadpiece (data, upload_id)
    VALUES (CAST('case_id,text' || char(10) || 'Late,A man.' AS BLOB), 1);
    INSERT INTO imports_import
        (kind, options, stage, problem, rows_read, attempts, claim, lease_until,
        actor_id, upload_id)
    VALUES ('reports', '{{}}', 'storing', '', 0, 1, {HELD}, 1, 1);

    INSERT INTO experiments_repair (rewriter, smallest_cluster, state, departures, "values", stop,
        problem, claim, lease_until, experiment_id, original_id)
    VALUES ('{{}}', 100, 'working', 1, 28, '', '', {HELD}, 1, 2);
"""
AFTERWARDS = """
    from reviewapp.analyses.models import Analysis
    from reviewapp.experiments.models import Repair
    from reviewapp.imports.models import Import
    from reviewapp.studies.models import Case
    work()
    print(*RunCase.objects.filter(run=99).values_list("status", flat=True))
    print(Analysis.objects.get().stage, Import.objects.get().stage, Repair.objects.get().state)
    print(Case.objects.get(identifier="Late").reports.get().text)
"""


def test_each_kind_of_job_that_0_1_0_had_under_way_resumes(tmp_path):
    with zipfile.ZipFile(RELEASED / "backup.zip") as backup:
        backup.extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "database")) as database:
        database.executescript(KILLED)
    with zipfile.ZipFile(tmp_path / "killed.zip", "w") as backup:
        for name in ("manifest.json", "database"):
            backup.write(tmp_path / name, name)

    site = Installation(tmp_path)
    site.table("restore", "killed.zip")

    assert site.run(AFTERWARDS).splitlines() == ["done done done done", "done done ended", "A man."]
