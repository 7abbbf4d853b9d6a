from reviewapp.files.sources import File
from reviewapp.imports.kinds import Options
from reviewapp.imports.operations import begin_import
from reviewapp.studies.models import Report

AUDIENCES = [
    ({"coordinator", "insider"}, "upload_reports"),
    ({"analyst", "coordinator", "insider"}, "case_report"),
    ({"coordinator"}, "import_values import_verdicts import"),
]


def prepare(world):
    world.ids["report_id"] = Report.objects.filter(case=world.ids["case_id"]).first().pk
    world.ids["import_id"] = begin_import(
        actor=world.people["coordinator"],
        study=world.study,
        kind="values",
        file=File.of("a.csv", b"case_id,sex\nC1,F"),
        options=Options(name="Another tool"),
    ).pk
