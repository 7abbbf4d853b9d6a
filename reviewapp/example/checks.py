"""The riskiest values: some checked by a simulated person, and some left for the visitor."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from extraction.values import load_answer
from reviewapp.access.actors import SYSTEM
from reviewapp.access.models import User
from reviewapp.checking.checks import open_checks, save_check, submit_checks, waiting_for
from reviewapp.checking.sharing import NothingLeft, share_checks
from reviewapp.studies.models import Study

CHECKED, LEFT = 20, 10


def add_checks(
    study: Study, simulated: User, visitor: User, truth: Mapping[str, Mapping[str, str]]
) -> None:
    # Free text can be right in other words than the truth's.
    fields = [field.key for field in study.schema_version.schema.fields if not field.is_free_text]
    _share(study, simulated, CHECKED, fields)
    for allotment in waiting_for(simulated, study):
        for check, _ in open_checks(actor=simulated, allotment=allotment):
            right = truth[allotment.case.identifier][check.key]
            save_check(
                actor=simulated,
                check=check,
                agrees=load_answer(check.field, right).matches(check.content),
                revision=check.revision,
                proposed=right,
            )
        submit_checks(actor=simulated, allotment=allotment)
    _share(study, visitor, LEFT)


def _share(study: Study, checker: User, size: int, fields: Collection[str] = ()) -> None:
    with suppress(NothingLeft):  # the panel has reviewed the whole of a small example
        share_checks(actor=SYSTEM, study=study, people=[checker], size=size, fields=fields)
