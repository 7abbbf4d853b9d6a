import secrets
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.audit.log import record_reading
from reviewapp.commands.arguments import at_least_one, commas, named, seed
from reviewapp.commands.base import ProductCommand
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.obstacles import obstacle_of
from reviewapp.errors import Refused
from reviewapp.files.writing import Table
from reviewapp.references.adjudication import disputes_of, exclude, settle
from reviewapp.references.standings import items_of, standings_of
from reviewapp.reviews import answer_first, planting
from reviewapp.reviews.forecast import forecast
from reviewapp.reviews.frames import drawable
from reviewapp.reviews.models import Method, Round
from reviewapp.reviews.panels import USUAL_PANEL, propose_panel
from reviewapp.reviews.progress import panel_progress
from reviewapp.reviews.rounds import (
    ADDING_REVIEWERS,
    check_panel,
    close_round,
    open_round,
)
from reviewapp.reviews.sampling import USUAL_SIZE, USUAL_THRESHOLD, Sampling, draw
from reviewapp.runs.models import Run
from reviewapp.studies.models import Study
from reviewapp.studies.permissions import reviewers_of

DISPUTE_COLUMNS = ["case_id", "field", "value", "status", "answer", "agree", "disagree", "missing"]


class Command(ProductCommand):
    help = "Open, follow or close a round of review, and settle its disputes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        actions = parser.add_subparsers(dest="action", required=True)

        def action(name: str, about: str) -> ArgumentParser:
            added = actions.add_parser(name, help=about)
            added.add_argument("--round", required=True, metavar="NAME")
            return added

        _add_opening(action("open", "by default one that certifies; prints its forecast"))
        action("progress", "each reviewer's cases")
        action("close", "for good")
        action("disputes", "every value that can be settled")
        settling = action("settle", "give one value its right answer, or exclude it")
        settling.add_argument("case", metavar="CASE_ID")
        settling.add_argument("field")
        decision = settling.add_mutually_exclusive_group(required=True)
        decision.add_argument("--answer")
        decision.add_argument("--exclude", action="store_true")
        settling.add_argument("--reason", default="")

    def handle(self, *, action: str, **given: Any) -> None:
        study = named(Study.objects.all(), given["study"])
        if action == "open":
            self._open(study, given)
            return
        round_ = named(study.rounds.all(), given["round"])
        match action:
            case "progress":
                self._progress(round_)
            case "close":
                close_round(actor=SYSTEM, round_=round_)
                self._progress(round_)
            case "disputes":
                self._disputes(round_)
            case "settle":
                _settle(round_, given)
                self.say("The decision is stored.")

    def _open(self, study: Study, given: dict[str, Any]) -> None:
        run, reviewers = named(study.runs.all(), given["run"]), reviewers_of(study)
        if usernames := given["panel"]:
            panel = list(reviewers.filter(username__in=usernames))
            if unknown := sorted(set(usernames) - {user.username for user in panel}):
                raise Refused(
                    f"The study has no reviewer with the username {', '.join(unknown)}. "
                    f"{ADDING_REVIEWERS}"
                )
        else:
            proposal = propose_panel(study)
            panel = proposal.panel
            if proposal.marked:
                self.say(proposal.words)
        check_panel(study, panel)  # which a dry run needs too
        sampling, carry = _sampling(run, given, len(panel)), not given["ask_again"]
        expected = forecast(run, sampling, draw(run, sampling), panel=len(panel), carry=carry)
        certifies = sampling.method is Method.CERTIFYING
        if certifies and (obstacle := obstacle_of(Dataset.current(study), run, sampling.fields)):
            self.say(obstacle.words)
        if not given["dry_run"]:
            open_round(
                actor=SYSTEM,
                run=run,
                name=given["round"],
                panel=panel,
                sampling=sampling,
                answer_first_share=given["answer_first"],
                planted_share=given["planted"],
                carry=carry,
            )
        self.say(f"Cases: {sampling.method.label.lower()}.")
        row = asdict(expected) | {"seed": sampling.seed}
        self.print_table(Table(list(row), [list(row.values())]))

    def _progress(self, round_: Round) -> None:
        progress = panel_progress(actor=SYSTEM, round_=round_)
        if progress.fields_left:
            self.say("Fields still being asked: {} of {}.".format(*progress.fields_left))
        rows = [(one.seat.name, one.total, one.submitted) for one in progress.seats]
        self.print_table(Table(["reviewer", "cases", "submitted"], rows))

    def _disputes(self, round_: Round) -> None:
        disputes = disputes_of(actor=SYSTEM, round_=round_)
        cases = [dispute.case_id for dispute in disputes]
        record_reading(SYSTEM, "disputes.export", round_.study_id, cases, round=round_.pk)
        rows = [
            [
                *(one.case.identifier, one.field.key, one.shown.answer, one.status.value),
                *(one.answer, one.agree, one.disagree, one.missing),
            ]
            for one in disputes
        ]
        self.print_table(Table(DISPUTE_COLUMNS, rows))


def _add_opening(parser: ArgumentParser) -> None:
    parser.add_argument("--run", required=True, metavar="NAME")
    parser.add_argument(
        "--panel",
        type=commas,
        metavar="USERNAMES",
        help="default: the three that the page proposes",
    )
    parser.add_argument(
        "--cases",
        type=at_least_one,
        metavar="N",
        help="a stratified sample of so many; with --certify, the cap",
    )
    parser.add_argument("--fields", type=commas, default=[])
    parser.add_argument("--seed", type=seed)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--certify", type=float, nargs="?", const=USUAL_THRESHOLD, metavar="THRESHOLD"
    )
    kind.add_argument("--same-cases-as", metavar="ROUND")
    parser.add_argument("--ask-again", action="store_true", help="carry nothing over")
    parser.add_argument("--planted", type=float, default=planting.USUAL_SHARE, metavar="SHARE")
    parser.add_argument(
        "--answer-first", type=float, default=answer_first.USUAL_SHARE, metavar="SHARE"
    )
    parser.add_argument("--dry-run", action="store_true", help="only forecast")


def _sampling(run: Run, given: dict[str, Any], panel: int) -> Sampling:
    common: dict[str, Any] = {
        "seed": secrets.randbelow(100_000) if given["seed"] is None else given["seed"],
        "fields": tuple(given["fields"]),
    }
    if given["same_cases_as"]:
        if given["cases"]:
            raise Refused("--same-cases-as settles the cases, so leave out --cases.")
        return Sampling.repeating(named(run.study.rounds.all(), given["same_cases_as"]), **common)
    if given["certify"] is not None:
        cap = given["cases"] or 0
        return Sampling(method=Method.CERTIFYING, threshold=given["certify"], size=cap, **common)
    if not given["cases"] and panel >= USUAL_PANEL:  # as the overview leads
        return Sampling(method=Method.CERTIFYING, **common)
    size = given["cases"] or min(USUAL_SIZE, drawable(run.cases.all()).count())
    return Sampling(size=size, **common)


def _settle(round_: Round, given: dict[str, Any]) -> None:
    items = items_of(actor=SYSTEM, round_=round_).filter(
        case__run_case__case__identifier=given["case"], value__field=given["field"]
    )
    if not (found := standings_of(items)):
        raise Refused(f"“{round_}” has no value of that case and field.")
    decision: dict[str, Any] = {
        "item": found[0].item,
        "revision": found[0].revision,
        "reason": given["reason"],
    }
    if given["exclude"]:
        exclude(actor=SYSTEM, **decision)
    else:
        settle(actor=SYSTEM, answer=given["answer"], **decision)
