"""Reading the audit record. It shows a panel's pace, so a study's is shut to its panel."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Max, Min, Q, QuerySet

from reviewapp.access.actors import SYSTEM, Actor, System
from reviewapp.access.models import User
from reviewapp.access.roles import Role
from reviewapp.audit.log import record
from reviewapp.audit.models import Event, Subject
from reviewapp.audit.wording import action_in_words, details_in_words
from reviewapp.benchmarking.models import Benchmark
from reviewapp.experiments.models import Experiment
from reviewapp.references.models import Reference
from reviewapp.reviews.models import Round
from reviewapp.reviews.visibility import is_blinded
from reviewapp.runs.models import Run
from reviewapp.studies.cases import fingerprint
from reviewapp.studies.models import Case, Erasure, Split, Study

# By the detail that holds one's primary key.
_NAMED = {
    "benchmark": Benchmark,
    "experiment": Experiment,
    "reference": Reference,
    "round": Round,
    "run": Run,
    "split": Split,
}


@dataclass(frozen=True)
class Entry:
    at: datetime
    who: str
    username: str  # at the time
    did: str
    details: list[str]
    study: str


@dataclass(frozen=True)
class Reader:
    who: str
    times: int
    first: datetime
    last: datetime


class Trail:
    """What one person may read of the record, on a case and a person if those are given."""

    def __init__(self, actor: Actor, *, case_id: str = "", username: str = "") -> None:
        self.actor, self.case_id, self.username = actor, case_id.strip(), username.strip()
        self.sees_all = isinstance(actor, System) or actor.is_superuser
        studies = Study.objects.all()
        if isinstance(actor, User) and not self.sees_all:
            studies = studies.filter(memberships__user=actor, memberships__role=Role.COORDINATOR)
            if not studies:
                raise PermissionDenied("Administrators and coordinators read the audit record.")
        self.left_out = [study for study in studies if is_blinded(actor, study)]
        self.studies = [study for study in studies if study not in self.left_out]

    @cached_property
    def cases(self) -> list[int]:
        """Those with the id, in any of the studies, whether or not they have been erased."""
        marks = [fingerprint(study.name, self.case_id) for study in self.studies]
        erased = Erasure.objects.filter(fingerprint__in=marks).values_list("case_id", flat=True)
        return [*(case.pk for case in self._present), *filter(None, erased)]

    @cached_property
    def cases_with_copies(self) -> list[Case]:
        """A report was moved between them and the case, so their readers may have seen it too."""
        return [other for case in self._present for other in case.cases_with_copies]

    @cached_property
    def _present(self) -> QuerySet[Case]:
        return Case.objects.filter(study__in=self.studies, identifier=self.case_id)

    @cached_property
    def events(self) -> QuerySet[Event]:
        """Newest first. Sign-ins belong to no study, and are for administrators."""
        visible = Q(study_id__in=[study.pk for study in self.studies])
        events = Event.objects.filter(visible | Q(study_id=None) if self.sees_all else visible)
        if self.case_id:
            events = events.filter(
                pk__in=Subject.objects.filter(case_id__in=self.cases).values("event")
            )
        if self.username:
            # Any name that an account has gone by finds all that it did under the others.
            named = User.objects.filter(
                Q(username__iexact=self.username) | Q(name__iexact=self.username)
            )
            acted_as = Event.objects.filter(actor__iexact=self.username)
            events = events.filter(
                Q(actor__iexact=self.username)
                | Q(account_id__in=named.values("pk"))
                | Q(account_id__in=acted_as.values("account_id"))
            )
        return events.order_by("-pk")

    @cached_property
    def gaps(self) -> list[tuple[datetime, datetime]]:
        """From each restored backup to its restore. The entries of that time were replaced."""
        restores = Event.objects.filter(action="backup.restore").order_by("pk")
        return [(datetime.fromisoformat(event.detail["made_at"]), event.at) for event in restores]

    def entries(self, events: Sequence[Event]) -> list[Entry]:
        people = User.objects.in_bulk({event.account_id for event in events})
        studies = {study.pk: study.name for study in self.studies}
        names = {key: _names(key, events) for key in _NAMED}
        return [
            Entry(
                event.at,
                _who(people.get(event.account_id), event.actor),
                event.actor if event.account_id else "",
                action_in_words(event),
                list(details_in_words(event, names)),
                studies.get(event.study_id or 0, ""),
            )
            for event in events
        ]

    def readers(self) -> list[Reader]:
        """Each person once, under however many usernames, the latest first."""
        seen = self.events.exclude(action="case.erase").order_by()
        totals = (Count("pk"), Min("at"), Max("at"))
        known = seen.exclude(account_id=None).values_list("account_id").annotate(*totals)
        others = seen.filter(account_id=None).values_list("actor").annotate(*totals)
        people = User.objects.in_bulk([account for account, *_ in known])
        readers = [
            *(Reader(_who(people.get(account), ""), *figures) for account, *figures in known),
            *(Reader(_who(None, username), *figures) for username, *figures in others),
        ]
        return sorted(readers, key=lambda reader: reader.last, reverse=True)


def export_events(trail: Trail) -> Iterator[str]:
    """JSON lines, oldest first. Cases go by their numbers here, never by their ids."""
    events = trail.events.reverse()
    record(trail.actor, "audit.export")
    if not trail.case_id:
        events = events.prefetch_related("subjects")
    return (_line(event, with_cases=not trail.case_id) for event in events.iterator(chunk_size=200))


def _names(key: str, events: Sequence[Event]) -> dict[int, str]:
    wanted = {event.detail[key] for event in events if isinstance(event.detail.get(key), int)}
    return {pk: str(thing) for pk, thing in _NAMED[key]._default_manager.in_bulk(wanted).items()}


def _who(person: User | None, username: str) -> str:
    if username == SYSTEM.get_username():
        return "A command or background work"
    return str(person or username)


def _line(event: Event, *, with_cases: bool) -> str:
    line = {
        "id": event.pk,
        "at": event.at.isoformat(),
        "study": event.study_id,
        "actor": event.actor,
        "account": event.account_id,
        "action": event.action,
        "words": action_in_words(event),
        "detail": event.detail,
    }
    if with_cases:
        line["cases"] = [subject.case_id for subject in event.subjects.all()]
    return json.dumps(line) + "\n"
