"""Which columns of a table of outcomes hold what. docs/survival.md shows it as TOML."""

import re
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, Self

from pydantic import StringConstraints, ValidationError, model_validator

from extraction.fields import Frozen, Words
from extraction.schema.toml import read_toml
from reviewapp.errors import Refused
from reviewapp.files.dates import DateOrder

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=30)]

DEATH = "death"
USUAL_EVENTS = {
    DEATH: "Death",
    "local": "Local or locoregional failure",
    "regional": "Regional failure",
    "distant": "Distant failure",
}
# Of doi:10.1038/s41698-026-01521-y: the events that each needs a column for, and those that end it.
USUAL_ENDPOINTS = {
    "OS": ({DEATH}, (DEATH,)),
    "DFS": ({DEATH, "local", "distant"}, ("local", "regional", "distant", DEATH)),
    "LFS": ({DEATH, "local"}, ("local", "regional", DEATH)),
    "DistFS": ({"distant"}, ("distant",)),
}
MEANINGS = {
    "OS": "Overall survival",
    "DFS": "Disease-free survival",
    "LFS": "Locoregional failure-free survival",
    "DistFS": "Distant metastasis-free survival",
}
_NEEDED = {
    "id": "the case ids",
    "time": "the time of {}",
}


class Unit(StrEnum):
    DAYS = "days"
    MONTHS = "months"
    YEARS = "years"

    @property
    def months(self) -> float:
        return {Unit.DAYS: 12 / 365.25, Unit.MONTHS: 1, Unit.YEARS: 12}[self]


class Meaning(StrEnum):
    """Of a code: whether the event happened."""

    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class Codes(Frozen):
    """The codes of each Meaning, where the file does not settle them."""

    yes: tuple[Words, ...] = ()
    no: tuple[Words, ...] = ()
    unknown: tuple[Words, ...] = ()


class Timed(Codes):
    time: Words
    event: str = ""
    # With it, `time` is only for those who had the event, and shows who did if `event` is empty.
    last_seen: str = ""

    @property
    def time_columns(self) -> list[str]:
        return [heading for heading in (self.time, self.last_seen) if heading]


class Dated(Codes):
    date: Annotated[str, StringConstraints(strip_whitespace=True)] = ""  # Mapping asks for it
    status: str = ""  # without one, a date is an event


class Status(NamedTuple):
    """Where a table says whether an event happened."""

    name: str  # of the endpoint or the event
    heading: str  # empty if only `own_column` says
    codes: Codes
    own_column: str  # a date or a time that only those with the event have, if there is one

    @property
    def is_of_death(self) -> bool:
        return means_death(self.name)


class Mapping(Frozen):
    id: Words
    cause_of_death: str = ""  # a column that is kept as an outcome, and is no variable
    # Endpoints as times and events.
    unit: Unit | None = None  # where the headings do not say
    times: dict[Name, Timed] = {}
    # Endpoints from dates.
    origin: str = ""
    last_seen: str = ""
    date_order: DateOrder | None = None
    events: dict[Name, Dated] = {}
    endpoints: dict[Name, tuple[Name, ...]] = {}  # besides the usual ones

    @property
    def derived(self) -> dict[str, tuple[str, ...]]:
        """The events that end each endpoint that comes from dates."""
        usual = {
            name: tuple(event for event in ending if event in self.events)
            for name, (needed, ending) in USUAL_ENDPOINTS.items()
            if needed <= self.events.keys() and name not in self.times
        }
        return usual | self.endpoints

    @property
    def date_columns(self) -> list[str]:
        dates = [event.date for event in self.events.values()]
        return [self.origin, self.last_seen, *dates] if dates else []

    @property
    def columns(self) -> list[str]:
        statuses = [status.heading for status in self.statuses if status.heading]
        return list(dict.fromkeys([*self.time_columns, *self.date_columns, *statuses]))

    @property
    def time_columns(self) -> list[str]:
        return [heading for rule in self.times.values() for heading in rule.time_columns]

    @property
    def statuses(self) -> list[Status]:
        timed = [
            Status(name, rule.event, rule, rule.time if rule.last_seen else "")
            for name, rule in self.times.items()
        ]
        return timed + [
            Status(name, event.status, event, "" if event.date == self.last_seen else event.date)
            for name, event in self.events.items()
        ]

    def unit_of(self, heading: str) -> Unit:
        if unit := self.unit or _headed_unit(heading):
            return unit
        raise ValueError("say whether the times are in days, months or years")

    @model_validator(mode="after")
    def _events_can_be_dated(self) -> Self:
        for name, event in self.events.items():
            if not event.date:
                raise ValueError(
                    f"the event “{name}” needs a date column. If the last follow-up is also the "
                    "day of the event, choose that"
                )
            if event.date == self.last_seen and not event.status:
                raise ValueError(
                    f"{event.date} is the last follow-up, so the event “{name}” needs a status"
                )
        return self

    @model_validator(mode="after")
    def _times_can_be_read(self) -> Self:
        for name, rule in self.times.items():
            if not (rule.event or rule.last_seen):
                raise ValueError(f"say which column holds the event of {name}")
            if rule.time == rule.last_seen:
                raise ValueError(f"{rule.time} is the time of everyone, so {name} needs no other")
            if name in self.events:
                raise ValueError(f"an endpoint and an event are both named {name}")
        for heading in self.time_columns:
            if _headed_unit(heading) not in (None, self.unit_of(heading)):
                raise ValueError(
                    f"{heading} does not seem to be in {self.unit}. Give no unit, and each "
                    "heading's own is used"
                )
        return self

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.events and not (self.origin and self.last_seen):
            raise ValueError("dates need a column for the origin, and one for the last follow-up")
        for name, events in self.endpoints.items():
            if not events or not set(events) <= self.events.keys():
                raise ValueError(f"{name} must be made of events that have a date column")
            if name in self.times:
                raise ValueError(f"two endpoints are named {name}")
        if not (self.times or self.derived):
            raise ValueError("name at least one endpoint, or the date of death")
        return self


def event_of(endpoint: str) -> str:
    """In words, of one that death is no part of."""
    return "distant failure" if endpoint == "DistFS" else f"{endpoint} events"


def means_death(name: str) -> bool:
    """Of an event or an endpoint."""
    return name.casefold() in (DEATH, "os")


def _headed_unit(heading: str) -> Unit | None:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    named = re.findall(r"(?<![a-z])(days|months|years)(?![a-z])", spaced)
    return Unit(named[0]) if len(named) == 1 else None


def make_mapping(data: dict[str, Any]) -> Mapping:
    try:
        return Mapping.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        why = first["msg"].removeprefix("Value error, ")
        if first["type"] in ("missing", "string_too_short") and first["loc"][-1] in _NEEDED:
            *within, part = map(str, first["loc"])
            where, why = "", f"say which column holds {_NEEDED[part].format(*within[1:])}"
        raise Refused(f"The mapping cannot be used: {f'{where}: ' * bool(where)}{why}.") from None


def parse_mapping(source: str) -> dict[str, Any]:
    try:
        return read_toml(source)
    except ValueError as error:
        raise Refused(f"The mapping is not valid TOML: {error}.") from None
