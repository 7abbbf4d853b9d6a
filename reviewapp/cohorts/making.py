"""Making, changing and deleting a variable. Whoever may analyse a study may do so."""

from django.db import transaction
from django.db.models import Max

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.cohorts.cohort import Cohort
from reviewapp.cohorts.models import MadeVariable
from reviewapp.cohorts.recipes import Recipe
from reviewapp.errors import Refused
from reviewapp.names import new_name
from reviewapp.studies.operations import lock
from reviewapp.studies.permissions import require


def make_variable(
    *,
    actor: Actor,
    cohort: Cohort,
    name: str,
    recipe: Recipe,
    instead_of: MadeVariable | None = None,
) -> MadeVariable:
    """Results keep the recipe that they used, and are out of date once it is replaced."""
    require(actor, Permission.READ, cohort.sources.study)
    recipe.levels([cohort.columns[key] for key in recipe.of])  # it can read the whole study
    return _store(actor, cohort, name, recipe, instead_of)


@transaction.atomic
def _store(
    actor: Actor, cohort: Cohort, name: str, recipe: Recipe, instead_of: MadeVariable | None
) -> MadeVariable:
    study = cohort.sources.study
    lock(study, overtakes=False)
    current = study.made_variables.filter(is_current=True)
    if instead_of and not current.filter(pk=instead_of.pk).update(is_current=False):
        raise Refused("Someone has changed or deleted this variable meanwhile. Open it again.")
    name = new_name(name, among=current)
    if "," in name:
        raise Refused("Leave commas out of the name, since they separate variables in a list.")
    namesake = cohort.find(name)
    if namesake and not (
        instead_of and (namesake.key == instead_of.key or name == instead_of.name)
    ):
        raise Refused(f"The cohort already has a variable {namesake.label}. Choose another name.")
    last = study.made_variables.aggregate(last=Max("number", default=0))["last"]
    number = instead_of.number if instead_of else last + 1
    for other in cohort.sources.made:
        if other.key in recipe.of and other.number >= number:
            raise Refused(f"{name} can be made only from older variables, and not from {other}.")
    made = study.made_variables.create(
        number=number,
        name=name,
        recipe=recipe.model_dump(mode="json"),
        schema_version=cohort.sources.dataset.schema_version,
    )
    record(actor, "variable.change" if instead_of else "variable.make", study.pk, variable=made.pk)
    return made


@transaction.atomic
def delete_variable(*, actor: Actor, variable: MadeVariable) -> None:
    """Its recipe stays, since analyses may have used it."""
    study = variable.study
    require(actor, Permission.READ, study)
    lock(study, overtakes=False)
    current = study.made_variables.filter(is_current=True)
    for other in current:
        if variable.key in other.recipe["of"]:
            raise Refused(f"{other} is made from {variable}. Change or delete that first.")
    if not current.filter(pk=variable.pk).update(is_current=False):
        raise Refused("Someone has changed or deleted this variable meanwhile. Open it again.")
    record(actor, "variable.delete", study.pk, variable=variable.pk)
