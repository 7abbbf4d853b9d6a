"""How each address is visited, where opening it as the coordinator is not all there is to it."""

from typing import Any, NamedTuple

from benchmarks.scale.world import World
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.lines import lines_of
from reviewapp.datasets.models import Edit
from reviewapp.reviews.models import Verdict

# Any other address is the coordinator's.
VISITORS = {
    name: person
    for person, names in {
        "reviewer": "home queue review stored_verdicts give_answers put_aside submit_case "
        "save_verdict draft_answer",
        "learner": "practice_feedback",
        "administrator": "accounts account health",
        "nobody": "sign_in invitation setup",
    }.items()
    for name in names.split()
}
# What these answer in this study, which has been set up and has no worker.
STATUSES = {"invitation": 404, "alive": 503, "api_waiting": 410}
# Further ways to open an address. 34 cases have about 1,000 values.
QUERIES = {
    "api_values": ["page_size=34"],
    "api_dataset": ["page_size=34"],
    "api_answers": ["page_size=1000"],
    "api_verdicts": ["page_size=1000"],
    "cases": ["page=9999"],
    "dataset": ["page=9999", "show=edited"],
    "run": ["show=flagged"],
    "survival": ["analysis=univariate"],
}


class Click(NamedTuple):
    """What is typed over the page's own form, or sent by its script."""

    data: dict[str, Any] = {}
    is_json: bool = False
    is_part: bool = False  # htmx sends it, from a page that this study does not have


def clicks_in(world: World) -> dict[str, Click]:
    """By address. Any other form is sent as its page fills it in."""
    study, ids = world.study, world.ids
    case, edit = study.cases.get(pk=ids["case_id"]), Edit.objects.get(pk=ids["edit_id"])
    stamps = {
        (one, line.field.key): line.stamp
        for one in (case, edit.case)
        for line in lines_of(Dataset.current(study), one)
    }
    world.particular["undo_edit"] = {"case_id": edit.case_id}
    typed = {"reason": "Synthetic", "stamp": stamps[case, "prior_conditions"]}
    first = Verdict.objects.filter(assignment=world.particular["give_answers"]["assignment_id"])
    asked = first.filter(item__answer_first=True).values_list("item__value__field", flat=True)
    panel = [world.people[name].pk for name in ("reviewer", "learner")]
    named = study.cases.order_by("pk").values_list("identifier", flat=True)[:250]
    given = {"sex": "F", "ecog_status": "1", "pack_years": "30", "pet_suv": "4"}
    values = [{"case_id": one, "field": key, "value": given[key]} for one in named for key in given]
    reports = [{"case_id": f"New {number}", "text": "A man."} for number in range(100)]
    verdict = Click({"verdict": "agree", "revision": 0})
    return {
        "edit_value": Click(typed | {"key": "prior_conditions", "answer": "COPD; dementia"}),
        "undo_edit": Click({"key": edit.key, "stamp": stamps[edit.case, edit.key]}),
        "save_verdict": verdict,
        "save_check": verdict,
        "draft_answer": Click({"revision": 0, "answer": "Not"}),
        "give_answers": Click(dict.fromkeys(asked, "Not inferred")),
        "submit_case": Click({"revisions": 0}),
        "submit_checks": Click({"revisions": 0}),
        "put_aside": Click(),
        "put_checks_aside": Click(),
        "adjudicate": Click({"answer": "Not inferred", "take": "", "reason": "On reflection."}),
        "cases": Click({"find": "0150"}),
        "dataset": Click({"find": "0150"}),
        "checking": Click({"people": [ids["user_id"]]}),
        "new_round": Click({"name": "Another", "panel": panel}),
        "new_run": Click({"name": "Another", "model": "patterns"}),
        "new_run_forecast": Click({"model": "patterns"}),
        "draw_curves": Click({"variable": "sex"}),
        "draft_from_version": Click(),
        "forget_filter": Click(),
        "review_differences": Click(),
        "steer_run": Click({"do": "extend"}),
        "steer_experiment": Click({"do": "pause"}),
        "steer_repair": Click({"do": "retry"}),
        "erase_case": Click({"confirmation": case.identifier}),
        "erasures": Click({"do": "finish"}),
        "retry_analysis": Click(),
        "read_changed_cases": Click(),
        "read_to_landmark": Click(),
        "apply_dataset_rules": Click(),
        "run_forecast": Click(is_part=True),
        "api_edits": Click(
            typed | {"case_id": case.identifier, "field": "prior_conditions", "value": "COPD"}, True
        ),
        "api_undo_edit": Click({}, True),
        "api_reports": Click({"reports": reports}, True),
        "api_import_values": Click({"name": "Through the API", "values": values}, True),
        "api_runs": Click({"name": "Another", "model": "patterns"}, True),
        "api_versions": Click({}, True),
        "api_benchmarks": Click({"reference": ids["reference_id"], "runs": [ids["run_id"]]}, True),
    }
