from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from reviewapp.access.actors import SYSTEM
from reviewapp.cohorts import recipes
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.making import delete_variable, make_variable
from reviewapp.cohorts.sources import Sources
from reviewapp.commands.arguments import named
from reviewapp.commands.base import ProductCommand
from reviewapp.files.writing import Cell, Table
from reviewapp.studies.models import Study


class Command(ProductCommand):
    help = "Make a variable from others. Using its name again changes it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="those that were made, each with its recipe")
        regroup = actions.add_parser("regroup", help="merge a variable's levels")
        cut = actions.add_parser("cut", help="cut a number into groups")
        ratio = actions.add_parser("ratio", help="divide one number by another")
        for action in (regroup, cut, ratio):
            action.add_argument("name")
            action.add_argument("--of", required=True, metavar="VARIABLE")
        regroup.add_argument(
            "--group",
            type=_group,
            action="append",
            default=[],
            metavar="NAME=LEVEL,LEVEL",
            help="repeat it for more groups; other levels stay as they are",
        )
        regroup.add_argument("--reference", default="", help="the group to compare others with")
        cut.add_argument("--at", required=True, metavar="N,N", help="each ends its group")
        ratio.add_argument("--over", required=True, metavar="VARIABLE")
        actions.add_parser("delete", help="results that used it stay").add_argument("name")

    def handle(self, *, action: str, **options: Any) -> None:
        study = named(Study.objects.all(), options["study"])
        current = study.made_variables.filter(is_current=True)
        if action == "delete":
            delete_variable(actor=SYSTEM, variable=named(current, options["name"]))
        elif action != "list":
            cohort, name = Cohort(SYSTEM, Sources.current(study)), " ".join(options["name"].split())
            make_variable(
                actor=SYSTEM,
                cohort=cohort,
                name=name,
                recipe=_recipe(cohort, action, options),
                instead_of=current.filter(name=name).first(),
            )
        self.print_table(_listing(Cohort(SYSTEM, Sources.current(study))))


def _group(text: str) -> tuple[str, str]:
    name, _, levels = (part.strip() for part in text.partition("="))
    if not (name and levels):
        raise ArgumentTypeError(f"{text} is not of the form NAME=LEVEL,LEVEL")
    return name, levels


def _recipe(cohort: Cohort, action: str, options: dict[str, Any]) -> recipes.Recipe:
    source = cohort.named(options["of"])
    if action == "cut":
        return recipes.cut(source, options["at"])
    if action == "ratio":
        return recipes.ratio(source, cohort.named(options["over"]))
    whole = {level.label for level in source.levels}  # a level's own name can hold a comma
    groups = {
        level.strip(): name
        for name, levels in options["group"]
        for level in ([levels] if levels in whole else levels.split(","))
    }
    return recipes.regrouping(source, groups, options["reference"])


def _listing(cohort: Cohort) -> Table:
    rows: list[list[Cell]] = []
    for variable in cohort.sources.made:
        if column := cohort.columns.get(variable.key):
            known = int(column.predictor(cohort.cases).count())
            rows.append([column.label, cohort.recipe_in_words(column), known, ""])
        else:
            rows.append([variable.name, "", None, cohort.made.problems[variable.key]])
    return Table(["name", "recipe", "cases", "problem"], rows)
