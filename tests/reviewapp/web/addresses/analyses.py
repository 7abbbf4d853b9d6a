from tests.reviewapp.analyses.doubling import request
from tests.reviewapp.web.addresses import READERS

AUDIENCES = [
    (READERS, "analysis_progress retry_analysis analysis_table analysis_figure analysis_picture"),
    (READERS, "analysis_model stored_results stored_result compute_again remove_analysis"),
]


def prepare(world):
    analysis = request(world.study)
    analysis.tables.create(name="any", columns=["n"], rows=[[1]])
    analysis.tables.create(name="rows", columns=["n"], rows=[[1]])
    analysis.figures.create(name="any", svg=b"<svg/>", pdf=b"", png=b"")
    ids = {"analysis_id": analysis.pk, "name": "any", "extension": "svg"}
    world.particular |= dict.fromkeys(" ".join(names for _, names in AUDIENCES).split(), ids)
    world.particular["analysis_table"] = ids | {"extension": "csv"}
