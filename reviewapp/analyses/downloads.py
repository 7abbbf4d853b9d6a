"""A result's tables for a manuscript, and its models for R."""

from importlib.resources import files

from reviewapp.access.actors import Actor
from reviewapp.analyses.layout import ShownCell
from reviewapp.analyses.models import Analysis, StoredTable
from reviewapp.analyses.operations import export_table
from reviewapp.analyses.outdated import as_result
from reviewapp.errors import Refused
from reviewapp.files.writing import csv_lines

SCRIPT = files(__package__) / "model.R"
# The tables that the script reads, in files of these names.
MODEL_TABLES = ("rows", "variables", "imputations")
SYNTHETIC = "These patients are synthetic, so the figures are no evidence."


def export_word(*, actor: Actor, table: StoredTable) -> bytes:
    """As its page shows it, above whatever a reader must know of the result."""
    from reviewapp.files.word_tables import word_table  # slow to import

    if not table.layout:
        raise Refused("This table is data for a program. Take it as CSV or XLSX.")
    export_table(actor=actor, table=table)
    return word_table(
        table.title,
        [heading.text for heading in table.headings],
        (list(map(_in_one_line, line)) for line in table.lines),
        numbers={place for place, heading in enumerate(table.headings) if heading.is_number},
        notes=_notes(table.analysis),
    )


def export_model(*, actor: Actor, analysis: Analysis) -> dict[str, bytes]:
    """By name, the files of the rows that its models used, and a script that fits them again."""
    texts = {
        f"{table.name}.csv": "".join(csv_lines(export_table(actor=actor, table=table)))
        for table in analysis.tables.filter(name__in=MODEL_TABLES)
    }
    if not texts:
        return {}
    texts["about.txt"] = "".join(f"{note}\n" for note in _notes(analysis))
    return {name: text.encode() for name, text in texts.items()} | {"model.R": SCRIPT.read_bytes()}


def _notes(analysis: Analysis) -> list[str]:
    result = as_result(analysis)
    notes = [f"{analysis}. {result.details}".strip()]
    notes += [SYNTHETIC] * analysis.study.is_synthetic
    notes += [f"Out of date. {why}" for why in result.outdated]
    notes += [f"Unfinished. {why}" for why in result.unfinished]
    return [*notes, *result.notes, " ".join(result.methods)]


def _in_one_line(cell: ShownCell) -> str:
    return f"{cell.text} ({cell.aside})" if cell.text and cell.aside else cell.text or cell.aside
