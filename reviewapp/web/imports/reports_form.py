from typing import Any

from django import forms

from reviewapp.files.choices import BetweenLines, CaseFrom
from reviewapp.files.sources import TABLES
from reviewapp.files.tables import Column
from reviewapp.imports.kinds import Options
from reviewapp.imports.models import Import
from reviewapp.studies.matching import Choice
from reviewapp.web.imports.forms import ChoicesForm


class ReportsForm(ChoicesForm):
    """How the file is read, and an answer for each report that a row could replace."""

    case_from = forms.ChoiceField(
        label="A file's case is",
        choices=[
            ("", "what its name or folder plainly says"),
            (CaseFrom.START, "the start of its name, as 0012 of 0012_2"),
            (CaseFrom.FILE, "its name, without its kind and date"),
            (CaseFrom.FOLDER, "its folder"),
        ],
        required=False,
    )
    between_lines = forms.ChoiceField(
        label="Between a note's lines goes",
        choices=[
            ("", "nothing, unless they have lost their spaces"),
            (BetweenLines.NOTHING, "nothing"),
            (BetweenLines.SPACE, "a space"),
            (BetweenLines.NEWLINE, "a newline"),
        ],
        required=False,
    )

    def __init__(self, data: Any, begun: Import, columns: list[Column]) -> None:
        super().__init__(data, begun, columns)
        self.before = Options.model_validate(begun.options)
        if begun.table or begun.upload.name.lower().endswith(TABLES):
            del self.fields["case_from"]
        if not (begun.table and "line" in begun.table["mapping"]):
            del self.fields["between_lines"]
        self.others = [field for field in self.others if field.name in self.fields]
        self.details = begun.summary["details"] if begun.summary else {}
        self.rows = {f"answer-{row['key']}": row for row in self.details.get("listed", [])}
        for name, row in self.rows.items():
            offered = [*(old["number"] for old in row["candidates"]), Choice.ADD, Choice.SKIP]
            choices = [(answer, answer) for answer in offered]
            self.fields[name] = forms.ChoiceField(
                choices=choices, initial=row["answer"], required=False
            )
        if self.details.get("questions") or self.before.if_unsure:
            self.fields["if_unsure"] = forms.ChoiceField(
                label="For every row that you do not answer",
                choices=[
                    ("", "ask"),
                    (Choice.REPLACE, "replace the most alike report"),
                    (Choice.ADD, "add it as another report"),
                    (Choice.SKIP, "leave it out"),
                ],
                required=False,
            )

    @property
    def answers(self) -> list[forms.BoundField]:
        return [self[name] for name in self.rows]

    def decisions(self) -> list[tuple[dict[str, Any], forms.BoundField]]:
        return [(row, self[name]) for name, row in self.rows.items()]

    def is_as_previewed(self) -> bool:
        """Each answer was given beside its difference, so it needs no second look."""
        asked = [name for name, row in self.rows.items() if not row["answer"]]
        answered = sum(bool(self.cleaned_data[name]) for name in asked)
        return answered == self.details.get("questions") and set(self.changed_data) <= set(
            self.rows
        )

    def options(self) -> Options:
        given, changed = self.cleaned_data, set(self.changed_data)
        answers = self.before.answers | {
            row["key"]: given[name] for name, row in self.rows.items() if name in changed
        }
        # A file that is read in another way has other rows, which nobody has answered for.
        is_read_alike = changed <= {*self.rows, "if_unsure"}
        own = {
            "case_from": CaseFrom(given["case_from"]) if given.get("case_from") else None,
            "between_lines": BetweenLines(way) if (way := given.get("between_lines")) else None,
            "answers": answers if is_read_alike else {},
            "if_unsure": given.get("if_unsure", ""),
        }
        return super().options().model_copy(update=own)
