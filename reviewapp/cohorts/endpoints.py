"""How a table's endpoints were made from their files, in words for a methods section."""

from collections.abc import Iterator, Sequence

from reviewapp.cohorts.models import OutcomeTable
from reviewapp.cohorts.outcomes.mapping import DEATH, USUAL_EVENTS, Mapping, Status


def endpoints_in_words(table: OutcomeTable, endpoints: Sequence[str]) -> Iterator[str]:
    said: dict[str, None] = {}
    for endpoint in endpoints:
        for at, file in enumerate(_files_of(table, endpoint)):
            first, *codes = _sentences(file, endpoint)
            when = f"the outcomes imported on {file.imported_at.day} {file.imported_at:%B %Y}"
            opening = "For cases that a later file lacked, in" if at else "In"
            said |= dict.fromkeys([f"{opening} {when}, {first}", *codes])
    return iter(said)


def _files_of(table: OutcomeTable, endpoint: str) -> Iterator[OutcomeTable]:
    """A file adds to those before it. The newest comes first, and the last gave every case."""
    for file in table.study.outcome_tables.filter(pk__lte=table.pk):
        if rows := sum(tally["rows"] for tally in file.tallies if tally["endpoint"] == endpoint):
            yield file
            if rows >= file.rows.filter(endpoints__has_key=endpoint).count():
                return


def _sentences(file: OutcomeTable, endpoint: str) -> Iterator[str]:
    mapping = Mapping.model_validate(file.mapping)
    if timed := mapping.times.get(endpoint):
        names: Sequence[str] = [endpoint]
        yield (
            f"{endpoint} was the time in “{timed.time}”, in {mapping.unit_of(timed.time)} from an "
            "origin that the file does not state. A case without the event was censored at "
            + (f"its time in “{timed.last_seen}”." if timed.last_seen else "that time.")
        )
    else:
        names = mapping.derived[endpoint]
        events = " or ".join(
            f"{USUAL_EVENTS.get(name, name).lower()} (“{mapping.events[name].date}”)"
            for name in names
        )
        competes = DEATH in mapping.events and DEATH not in names
        yield (
            f"{endpoint} ran from “{mapping.origin}” to {'the first of ' * (len(names) > 1)}"
            f"{events}. A case without such an event was censored at its last follow-up "
            f"(“{mapping.last_seen}”){', unless death came first as a competing event' * competes}."
        )
    coded = [status for status in mapping.statuses if status.heading]
    # A file has a sentence for each column of codes, unless an erasure took them.
    meanings = file.meanings if len(file.meanings) == len(coded) else map(_as_mapped, coded)
    for status, meaning in zip(coded, meanings, strict=True):
        if status.name in names:
            yield meaning


def _as_mapped(status: Status) -> str:
    given = [
        f"{', '.join(f'“{code}”' for code in codes)} meant {meaning}"
        for codes, meaning in [(status.codes.yes, "the event"), (status.codes.no, "no event")]
        if codes
    ]
    said = " and ".join(given) or "the meaning of each code is not on record"
    return f"For {status.name}, in the column {status.heading}, {said}."
