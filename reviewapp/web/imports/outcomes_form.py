from itertools import filterfalse
from typing import Any

from django import forms

from reviewapp.cohorts.outcomes.codes import Ground
from reviewapp.cohorts.outcomes.mapping import USUAL_EVENTS, Unit
from reviewapp.errors import Refused
from reviewapp.files.dates import DateOrder
from reviewapp.imports.kinds import Options
from reviewapp.imports.models import Import
from reviewapp.web.forms import offer
from reviewapp.web.imports.encoding import encoding_field

SPARE_ROWS = 2
OTHER_EVENTS = {"other": "Another event", "further": "A further event"}
EVENTS = USUAL_EVENTS | OTHER_EVENTS


class OutcomesForm(forms.Form):
    id = forms.ChoiceField(label="Case id")
    form = forms.ChoiceField(
        label="The table has",
        choices=[("times", "Times and events"), ("dates", "Dates")],
        widget=forms.RadioSelect,
    )
    unit = forms.ChoiceField(
        label="Times are in",
        choices=[("", "As the headings say"), *((unit.value, unit.value) for unit in Unit)],
        required=False,
    )
    origin = forms.ChoiceField(label="Time counts from", required=False)
    last_seen = forms.ChoiceField(label="Last follow-up", required=False)
    cause_of_death = forms.ChoiceField(label="Cause of death, if given", required=False)
    date_order = forms.ChoiceField(
        label="Dates such as 03/04/2019",
        choices=[
            ("", "As the file shows"),
            *((order.value, order.value.replace("-", " ").capitalize()) for order in DateOrder),
        ],
        required=False,
    )
    encoding = encoding_field()
    replace = forms.BooleanField(
        label="Drop the outcomes that were imported before",
        required=False,
        help_text="Otherwise this file adds to them, and overrides what it gives again.",
    )

    def __init__(self, data: Any, begun: Import) -> None:
        options = Options.model_validate(begun.options)
        proposed, headings = options.outcomes, begun.table["headings"] if begun.table else []
        super().__init__(
            data,
            initial=_flat(proposed) | {"replace": options.replace, "encoding": options.encoding},
        )
        self.fields["id"].required = self.fields["form"].required = bool(headings)
        self._columns = [("", "–"), *zip(headings, headings, strict=True)]
        offer(self, **dict.fromkeys(["id", "origin", "last_seen", "cause_of_death"], self._columns))
        self.time_rows = [
            self._row(f"time{at}", f"Endpoint {at + 1}", ["name", "time", "event", "last_seen"])
            for at in range(len(proposed.get("times", ())) + SPARE_ROWS)
        ]
        self.event_rows = {
            label: self._row(event, label, ["date", "status"]) for event, label in EVENTS.items()
        }
        self.endpoint_rows = [
            self._row(f"own{at}", f"Own endpoint {at + 1}", ["name", "events"])
            for at in range(SPARE_ROWS)
        ]
        legends = (begun.table or {}).get("legends", [])
        self.legends = [self._asking(at, legend) for at, legend in enumerate(legends)]

    def options(self) -> Options:
        # Under another encoding the headings are others, so the mapping is proposed afresh.
        is_afresh = "encoding" in self.changed_data or not self.cleaned_data["id"]
        return Options(
            outcomes={} if is_afresh else self._mapping(),
            replace=self.cleaned_data["replace"],
            encoding=self.cleaned_data["encoding"] or None,
        )

    def _mapping(self) -> dict[str, Any]:
        data = self.cleaned_data
        common = {name: data[name] for name in ("id", "cause_of_death")}
        if data["form"] == "times":
            rows = [row for row in map(self._read, self.time_rows) if row["time"] or row["event"]]
            times = self._coded(_by_name(rows), "event")
            return common | {"unit": data["unit"] or None, "times": times}
        events = dict(zip(EVENTS, map(self._read, self.event_rows.values()), strict=True))
        events = {name: row for name, row in events.items() if any(row.values())}
        own = _by_name([row for row in map(self._read, self.endpoint_rows) if any(row.values())])
        return common | {
            "origin": data["origin"],
            "last_seen": data["last_seen"],
            "date_order": data["date_order"] or None,
            "events": self._coded(events, "status"),
            "endpoints": {name: row["events"] for name, row in own.items()},
        }

    def _row(self, prefix: str, label: str, parts: list[str]) -> list[forms.BoundField]:
        for part in parts:
            field: forms.Field = forms.ChoiceField(choices=self._columns)
            if part == "events":
                field = forms.MultipleChoiceField(
                    choices=EVENTS, widget=forms.CheckboxSelectMultiple
                )
            elif part == "name":
                field = forms.CharField(max_length=30)
            if part != "events":
                field.widget.attrs["aria-label"] = f"{label}: {part.replace('_', ' ')}"
            field.required = False
            self.fields[f"{prefix}-{part}"] = field
        return [self[f"{prefix}-{part}"] for part in parts]

    def _read(self, row: list[forms.BoundField]) -> dict[str, Any]:
        return {cell.name.partition("-")[2]: self.cleaned_data[cell.name] for cell in row}

    def _asking(self, number: int, legend: dict[str, Any]) -> dict[str, Any]:
        """The legend, with a field for each of its codes."""
        choices = [("", "Choose…"), *((key, words.capitalize()) for key, words in legend["words"])]
        codes = []
        for at, code in enumerate(legend["codes"]):
            name, label = f"code{number}-{at}", f"{legend['heading']}: {code['written']} means"
            self.fields[name] = forms.ChoiceField(
                choices=choices,
                initial=code["meaning"],
                required=False,
                widget=forms.Select({"aria-label": label}),
            )
            codes.append(code | {"field": self[name]})
        return legend | {"codes": codes}

    def _coded(self, rules: dict[str, dict[str, Any]], part: str) -> dict[str, dict[str, Any]]:
        """An answer stays with its endpoint and its column, so another column is asked afresh."""
        for legend in self.legends:
            rule = rules.get(legend["name"], {})
            if rule.get(part) == legend["heading"] and any(map(self._is_answered, legend["codes"])):
                for code in filterfalse(self._follows_its_opposite, legend["codes"]):
                    if meaning := self.cleaned_data[code["field"].name]:
                        rule.setdefault(meaning, []).append(code["written"])
        return rules

    def _follows_its_opposite(self, code: dict[str, Any]) -> bool:
        return code["ground"] == Ground.OPPOSITE and not self._is_answered(code)

    def _is_answered(self, code: dict[str, Any]) -> bool:
        return code["ground"] == Ground.GIVEN or code["field"].name in self.changed_data


def _by_name(rows: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    named = {row.pop("name"): row for row in rows}
    if "" in named or len(named) < len(rows):
        raise Refused("Give each endpoint a name of its own, such as OS.")
    return named


def _flat(mapping: dict[str, Any]) -> dict[str, Any]:
    rows = dict(mapping.get("events", {}))
    for at, (name, row) in enumerate(mapping.get("times", {}).items()):
        rows[f"time{at}"] = row | {"name": name}
    for at, (name, events) in enumerate(mapping.get("endpoints", {}).items()):
        rows[f"own{at}"] = {"name": name, "events": events}
    cells = {f"{prefix}-{part}": cell for prefix, row in rows.items() for part, cell in row.items()}
    return mapping | cells | {"form": "dates" if "events" in mapping else "times"}
