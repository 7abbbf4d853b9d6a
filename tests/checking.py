"""Sharing and checking values, through the operations."""

from reviewapp.access.actors import SYSTEM
from reviewapp.checking.checks import open_checks, save_check, submit_checks, waiting_for
from reviewapp.checking.sharing import share_checks
from tests.commands import command


def risks(study):
    """By (case id, field key), as they are exported."""
    rows, _ = command("export", study.name, "dataset")
    return {(row["case_id"], row["field"]): float(row["risk"]) for row in rows}


def share(study, *people, size=1000, fields=()):
    return share_checks(actor=SYSTEM, study=study, people=people, size=size, fields=fields)


def check_all(study, checker, right=None, *, submit=True):
    """Confirm each value but those in `right`, which has answers by (case id, field key)."""
    for allotment in waiting_for(checker, study):
        asked = open_checks(actor=checker, allotment=allotment)
        for check, _ in asked:
            answer = (right or {}).get((allotment.case.identifier, check.key), "")
            save_check(
                actor=checker,
                check=check,
                agrees=not answer,
                proposed=answer,
                revision=check.revision,
            )
        if asked and submit:
            submit_checks(actor=checker, allotment=allotment)
