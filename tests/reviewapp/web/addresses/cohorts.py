from reviewapp.access.actors import SYSTEM
from reviewapp.analyses.cohort_requests import describe_cohort
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.filters import store_filter
from reviewapp.cohorts.sources import Sources
from tests import factories
from tests.reviewapp.web.addresses import READERS

AUDIENCES = [
    (READERS, "cohort forget_filter describe_cohort export_cohort case_summary"),
    (READERS, "tabulate_baseline"),
    (READERS, "survival cohort_result draw_curves outcomes"),
    (READERS, "made_variables delete_variable"),
    ({"coordinator"}, "import_outcomes set_landmark read_to_landmark"),
]


def prepare(world):
    study, table = world.study, "id,OS_months,OS\nC1,3,1"
    factories.outcomes(study, table)
    cohort = Cohort(SYSTEM, Sources.current(study))
    analysis = describe_cohort(actor=SYSTEM, cohort=cohort, variables=cohort.main_columns)
    saved = store_filter(actor=SYSTEM, study=study, conditions=[], name="All")
    made = study.made_variables.create(
        number=1,
        name="Older",
        recipe={"kind": "cut", "of": ["column:age"], "points": [65]},
        schema_version=study.schema_version,
    )
    world.ids |= {"filter_id": saved.pk, "variable_id": made.pk}
    world.particular |= {
        name: {"analysis_id": analysis.pk} for name in ("cohort_result", "draw_curves")
    }
