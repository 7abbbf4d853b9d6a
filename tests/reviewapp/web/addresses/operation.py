from reviewapp.analyses.models import StoredTable
from tests.reviewapp.web.addresses import READERS, ROLES, SIGNED_IN

AUDIENCES = [
    (ROLES, "alive still_here api_page api_schema"),
    (SIGNED_IN, "tokens api_studies"),
    ({"administrator", "insider"}, "health"),
    ({"administrator", "coordinator", "insider", "outsider"}, "audit"),
    ({"coordinator", "insider"}, "erase_case erasures api_reports"),
    ({"coordinator"}, "api_import_values"),
    (
        READERS,
        "api_runs api_run api_values api_references api_answers api_benchmarks api_analyses "
        "api_analysis api_table api_waiting",
    ),
]


def prepare(world):
    table = StoredTable.objects.filter(analysis__study=world.study).first()
    world.particular["api_analysis"] = {"analysis_id": table.analysis_id}
    world.particular["api_table"] = {"analysis_id": table.analysis_id, "name": table.name}
