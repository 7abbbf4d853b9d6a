"""Sharing the riskiest values among people, and taking back what they have not done."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from extraction.schema.lineage import counterparts
from reviewapp.access.actors import Actor
from reviewapp.access.models import User
from reviewapp.access.roles import GRANTS, Permission
from reviewapp.audit.log import record
from reviewapp.bulk import insert, prepared
from reviewapp.checking.findings import Place
from reviewapp.checking.models import Allotment, Check
from reviewapp.datasets.dataset import Dataset
from reviewapp.datasets.editing import current_reports
from reviewapp.datasets.values import read_dataset
from reviewapp.errors import Refused
from reviewapp.reviews.visibility import is_blinded, require_off_panel
from reviewapp.studies.models import Erasure, Study
from reviewapp.studies.operations import lock

if TYPE_CHECKING:
    from reviewapp.checking.risks import Risks, Risky

MOST_AT_ONCE = 5000


class NothingLeft(Refused):
    """Every value has been checked, or is in a queue."""


class Shared(NamedTuple):
    values: int
    cases: int
    errors: float  # that are expected among them

    def __str__(self) -> str:
        return (
            f"Values shared: {self.values:,}. Cases: {self.cases:,}. "
            f"Errors expected among them: {self.errors:,.0f}."
        )


class Share(NamedTuple):
    """How far one person is, in values."""

    checker: User
    waiting: int
    confirmed: int
    edited: int


class _Allotted(NamedTuple):
    allotment: Allotment
    checks: list[Check]


def checkers_of(study: Study) -> QuerySet[User]:
    roles = [role for role, granted in GRANTS.items() if Permission.EDIT in granted]
    members = study.memberships.filter(role__in=roles)
    return User.objects.filter(is_active=True, pk__in=members.values("user")).order_by("name")


def share_checks(
    *, actor: Actor, study: Study, people: Sequence[User], size: int, fields: Collection[str] = ()
) -> Shared:
    """The `size` riskiest values that nobody has waiting. All those of a case go to one person."""
    from reviewapp.checking.risks import assess  # numpy loads slowly

    require_off_panel(actor, Permission.MANAGE, study)
    dataset, people = Dataset.current(study), list(dict.fromkeys(people))
    _refuse_unless_able(dataset, people, size, fields)
    risks = assess(dataset)
    while True:  # the values are read without the lock, so that no writer is kept waiting
        erasures = Erasure.objects.count()
        chosen = unshared(dataset, risks, size, fields)
        allotted = _allot(dataset, chosen, people)
        if not allotted:
            raise NothingLeft("No value is left to share: each has been checked, or is in a queue.")
        with transaction.atomic():
            lock(study, overtakes=False)
            if study.schema_version != dataset.schema_version:
                raise Refused("The schema has just changed. Share the values again.")
            are_free = _waiting(dataset).isdisjoint((one.case, one.key) for one in chosen)
            if are_free and Erasure.objects.count() == erasures:
                values = _store(allotted)
                record(actor, "checks.share", study.pk, values=values, people=len(people))
                return Shared(values, len(allotted), sum(risky.risk for risky in chosen))


@transaction.atomic
def take_back(*, actor: Actor, study: Study, checker: User) -> int:
    """The cases that they have not submitted, which can then be shared again. It counts values."""
    require_off_panel(actor, Permission.MANAGE, study)
    lock(study, overtakes=False)
    waiting = study.allotments.filter(checker=checker, submitted_at=None)
    if values := Check.objects.filter(allotment__in=waiting).count():
        waiting.delete()
        record(actor, "checks.take_back", study.pk, values=values)
    return values


def unshared(
    dataset: Dataset, risks: "Risks", size: int, fields: Collection[str] = ()
) -> list["Risky"]:
    """The riskiest that are in nobody's queue, and that no panel has answered."""
    taken = _waiting(dataset) | risks.answered
    free = (one for one in risks.riskiest(list(fields)) if (one.case, one.key) not in taken)
    return list(islice(free, size))


def shares_of(study: Study) -> list[Share]:
    is_waiting = Q(allotment__submitted_at=None)
    counts = (
        Check.objects.filter(allotment__study=study)
        .order_by("allotment__checker")
        .values_list("allotment__checker")
        .annotate(
            waiting=Count("pk", filter=is_waiting),
            confirmed=Count("pk", filter=~is_waiting & Q(agrees=True)),
            edited=Count("pk", filter=~is_waiting & Q(agrees=False)),
        )
    )
    people = User.objects.in_bulk([checker for checker, *_ in counts])
    return [Share(people[checker], *numbers) for checker, *numbers in counts]


def _refuse_unless_able(
    dataset: Dataset, people: Sequence[User], size: int, fields: Collection[str]
) -> None:
    if not 1 <= size <= MOST_AT_ONCE:
        raise Refused(f"Share from 1 to {MOST_AT_ONCE:,} values at a time.")
    if unknown := sorted(set(fields) - dataset.schema.by_key.keys()):
        raise Refused(f"The study's schema has no field {unknown[0][:64]}.")
    if not people:
        raise Refused("Choose at least one person to check them.")
    able = set(checkers_of(dataset.study))
    for person in people:
        if person not in able:
            raise Refused(f"{person} is not a reviewer or a coordinator of this study.")
        if is_blinded(person, dataset.study):
            raise Refused(
                f"{person} is on the panel of an open round, and cannot see the dataset until it "
                "closes."
            )


def _waiting(dataset: Dataset) -> set[Place]:
    checks = Check.objects.filter(allotment__study=dataset.study, allotment__submitted_at=None)
    versions = dataset.study.schema_versions.filter(pk__in=checks.values("schema_version"))
    renamed = {version.pk: counterparts(version.schema, dataset.schema) for version in versions}
    return {
        (case, renamed[version][key].field.key)
        for case, version, key in checks.values_list("allotment__case", "schema_version", "key")
        if key in renamed.get(version, ())
    }


def _allot(dataset: Dataset, chosen: Sequence["Risky"], people: Sequence[User]) -> list[_Allotted]:
    """Each case in turn goes to whoever has been given least, so each starts with the riskiest."""
    cases = {risky.case for risky in chosen}
    values = read_dataset(dataset, cases=cases, fields={risky.key for risky in chosen})
    reports, by_case = current_reports(dataset.study, cases), defaultdict(list)
    for risky in chosen:
        if risky.case in values[risky.key]:  # unless it has just been erased
            by_case[risky.case].append(risky)
    given, allotted = dict.fromkeys(people, 0), []
    for case, its_own in by_case.items():
        checker = min(given, key=given.__getitem__)
        given[checker] += len(its_own)
        allotment = Allotment(study=dataset.study, case_id=case, checker=checker)
        checks = [
            Check(
                schema_version=dataset.schema_version,
                key=risky.key,
                state=content.state,
                text=content.stored,
                reports=reports.get(case, []),
                signs=risky.signs,
            )
            for risky in its_own
            for content in [values[risky.key][case].content]
        ]
        allotted.append(_Allotted(allotment, checks))
    return allotted


def _store(allotted: list[_Allotted]) -> int:
    keys = insert(Allotment, prepared(Allotment, (one.allotment for one in allotted)))
    for key, one in zip(keys, allotted, strict=True):
        for check in one.checks:
            check.allotment_id = key
    checks = (check for one in allotted for check in one.checks)
    return len(insert(Check, prepared(Check, checks)))
