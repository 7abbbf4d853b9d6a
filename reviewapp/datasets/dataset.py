"""What a dataset is made of. Its values are worked out from these whenever they are read.

So adopting a run of any size stores one row, and undoing that is as quick.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, Self, TypeVar

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet

from extraction.fields import Field
from extraction.schema import Schema
from extraction.schema.lineage import counterparts
from reviewapp.datasets.models import Edit
from reviewapp.references.models import Answer, Reference, ReferenceAdoption
from reviewapp.runs.keeping import kept, kept_of_run
from reviewapp.runs.models import Adoption, Run, RunAdoption, RunCase
from reviewapp.runs.values import pin_values
from reviewapp.studies.models import Case, Report, SchemaVersion, Study

S = TypeVar("S", Run, Reference)


@dataclass(frozen=True)
class Share(Generic[S]):
    """The fields that one run or reference gives to a dataset."""

    source: S
    field_keys: tuple[str, ...]  # as its own schema has them
    rules_follow: bool = True

    def keys_in(self, schema: Schema) -> set[str]:
        renamed = counterparts(self.source.schema_version.schema, schema)
        return {renamed[key].field.key for key in self.field_keys if key in renamed}


@dataclass(frozen=True)
class Dataset:
    study: Study
    schema_version: SchemaVersion
    # In each, a later one outranks an earlier. References outrank runs, and edits outrank all.
    runs: tuple[Share[Run], ...]
    references: tuple[Share[Reference], ...]
    last_edit: int
    # It has one chosen run, in place of those that the study has adopted.
    is_of_chosen_run: bool = False
    # Of the dataset as it stood at the landmark: the edits that were not known by then.
    edits_left_out: frozenset[int] = frozenset()
    # And the late reports, whose answers its dated fields go without.
    reports_left_out: frozenset[int] = frozenset()

    @classmethod
    def current(
        cls, study: Study, run: Run | None = None, *, without: Adoption | None = None
    ) -> Self:
        runs = RunAdoption.objects.filter(run__study=study, undone_at=None)
        references = ReferenceAdoption.objects.filter(reference__study=study, undone_at=None)
        dataset = cls(study, study.schema_version, (), (), _last_edit(study))
        if run:
            dataset = replace(dataset, is_of_chosen_run=True).with_run(run, run.field_keys)
        else:
            for adopted in runs.select_related("run__schema_version", "run__rules__schema_version"):
                if adopted != without:
                    dataset = dataset.with_run(adopted.run, adopted.field_keys)
        for taken in references.select_related("reference__schema_version"):
            if taken != without:
                dataset = dataset.with_reference(
                    taken.reference, taken.field_keys, taken.rules_follow
                )
        return dataset

    @classmethod
    def of_run_alone(cls, run: Run) -> Self:
        """With no reference or edit, and under the run's own schema."""
        return cls(run.study, run.schema_version, (Share(run, tuple(run.field_keys)),), (), 0, True)

    @classmethod
    def from_pinned(cls, study: Study, pinned: dict[str, Any]) -> Self:
        runs = study.runs.in_bulk([run["id"] for run in pinned["runs"]])
        references = study.references.in_bulk([one["id"] for one in pinned["references"]])
        return cls(
            study,
            study.schema_versions.get(pk=pinned["schema"]),
            tuple(Share(runs[run["id"]], tuple(run["fields"])) for run in pinned["runs"]),
            tuple(
                Share(references[one["id"]], tuple(one["fields"]), one["rules_follow"])
                for one in pinned["references"]
            ),
            pinned["last_edit"],
            pinned["is_of_chosen_run"],
        )

    def under_rules(self, rules: Mapping[int, int | None]) -> Self:
        """As if each run still had the rules that are given for its primary key."""
        shares = [replace(share, source=copy(share.source)) for share in self.runs]
        for share in shares:
            share.source.rules_id = rules[share.source.pk]
        return replace(self, runs=tuple(shares))

    def with_run(self, run: Run, field_keys: Iterable[str]) -> Self:
        """Where it has not read a case, the run that gave the field before still does."""
        new = Share(run, tuple(field_keys))
        return replace(self, runs=_superseded(self.runs, new, lambda other: other == run))

    def with_reference(
        self, reference: Reference, field_keys: Iterable[str], rules_follow: bool = True
    ) -> Self:
        """It takes the place of its set's other versions."""
        new = Share(reference, tuple(field_keys), rules_follow)
        shares = _superseded(self.references, new, lambda other: other.name == reference.name)
        return replace(self, references=_ranked(shares))

    @property
    def schema(self) -> Schema:
        return self.schema_version.schema

    @property
    def edits(self) -> QuerySet[Edit]:
        """Those that have not been undone, oldest first. The last of each value is in force."""
        made = self.study.edits.filter(pk__lte=self.last_edit)
        standing = made.filter(undoes=None).exclude(pk__in=self.edits_left_out)
        return standing.exclude(Exists(made.filter(undoes=OuterRef("pk"))))

    @cached_property
    def fields(self) -> list[Field]:
        """Those that any source gives."""
        given = {key for share in self.shares for key in share.keys_in(self.schema)}
        edited = self.edits.order_by().values_list("schema_version", "key").distinct()
        versions = self.study.schema_versions.in_bulk({version for version, _ in edited})
        for version, key in edited:
            if counterpart := counterparts(versions[version].schema, self.schema).get(key):
                given.add(counterpart.field.key)
        return [field for field in self.schema.fields if field.key in given]

    @cached_property
    def givers(self) -> dict[str, Run]:
        """For each field, the run that was adopted last."""
        return {key: share.source for share in self.runs for key in share.keys_in(self.schema)}

    def given_by(self, run: Run, keys: Collection[str]) -> list[str]:
        """Those of these fields for which it was adopted last, by the run's own keys."""
        return own_keys(run, self.schema, [key for key in keys if self.givers.get(key) == run])

    @property
    def chosen_run(self) -> Run | None:
        return self.runs[0].source if self.is_of_chosen_run else None

    @property
    def shares(self) -> list[Share[Any]]:
        return [*self.runs, *self.references]

    @property
    def has_case(self) -> Q:
        """A filter on cases. One that only an unadopted run or reference names is left out."""
        return self._has_source | Q(Exists(Edit.objects.filter(case=OuterRef("pk"))))

    @property
    def _has_source(self) -> Q:
        case = OuterRef("pk")
        runs = [share.source for share in self.runs]
        answers = Q(pk=None)
        for share in self.references:
            answers |= Q(reference=share.source, field__in=share.field_keys)
        return Q(
            Exists(Report.objects.filter(case=case))
            | Exists(RunCase.objects.filter(case=case, run__in=runs))
            | Exists(Answer.objects.filter(answers, case=case))
        )

    @property
    def cases(self) -> QuerySet[Case]:
        return self.study.cases.filter(self.has_case)

    def count_cases(self, *, or_with: Q | None = None, name: object = None) -> int:
        """With any others that meet a filter, which `name` stands for. Edits are counted apart,
        so that making one does not have all the cases counted again."""
        given = self._has_source | (or_with or Q())
        sources = [(share.source._meta.label, share.source.pk) for share in self.shares]
        name = "size", sources, [share.field_keys for share in self.references], name
        edited = Case.objects.filter(pk__in=self.study.edits.values("case")).exclude(given)
        return kept(self.study.pk, name, self.study.cases.filter(given).count) + edited.count()

    @property
    def pinned(self) -> dict[str, Any]:
        """For an analysis's settings. It changes whenever a value could."""
        return {
            "schema": self.schema_version.pk,
            "runs": [
                pin_values(share.source) | {"fields": list(share.field_keys)} for share in self.runs
            ],
            "references": [
                {
                    "id": share.source.pk,
                    "fields": list(share.field_keys),
                    "rules_follow": share.rules_follow,
                }
                for share in self.references
            ],
            "last_edit": self.last_edit,
            "is_of_chosen_run": self.is_of_chosen_run,
        }

    @property
    def state(self) -> Hashable:
        """Like `pinned`, for a cache. It goes by times, since a restore gives out keys again."""
        edits = self.study.edits.filter(pk__lte=self.last_edit)
        cases = partial(self.study.cases.aggregate, Count("pk"), Max("pk"))
        state: list[Hashable] = [
            self.study.created_at,
            self.schema_version.source,
            self.edits_left_out,
            self.reports_left_out,
            *kept(self.study.pk, "all cases", cases).values(),
            *edits.aggregate(Count("pk"), Max("made_at")).values(),
        ]
        for share in self.references:
            reference = share.source
            state += [reference.frozen_at, reference.withdrawn_at, share.field_keys]
            state.append(share.rules_follow)
        for adopted in self.runs:
            run = adopted.source
            read = partial(run.current_cases.aggregate, Count("finished_at"), Max("finished_at"))
            state += [run.pk, run.rules and run.rules.created_at, adopted.field_keys]
            state += kept_of_run(run, "read", read).values()
        return tuple(state)


def own_keys(source: Run | Reference, schema: Schema, keys: Collection[str]) -> list[str]:
    """Of the source's fields, those that `schema` calls by these keys."""
    renamed = counterparts(source.schema_version.schema, schema)
    return [key for key in source.field_keys if key in renamed and renamed[key].field.key in keys]


def _superseded(
    shares: Sequence[Share[S]], new: Share[S], is_replaced: Callable[[S], bool]
) -> tuple[Share[S], ...]:
    """With the new share last, and its fields taken from the shares that it replaces."""
    # A whole new version replaces the old, even in a field that it no longer has.
    is_whole = len(new.field_keys) == len(new.source.field_keys)
    schema = new.source.schema_version.schema
    remaining: list[Share[S]] = []
    for share in shares:
        keys = share.field_keys
        if is_replaced(share.source):
            lost = keys if is_whole else own_keys(share.source, schema, new.field_keys)
            keys = tuple(key for key in keys if key not in lost)
        remaining.append(replace(share, field_keys=keys))
    remaining.append(new)
    return tuple(share for share in remaining if share.field_keys)


def _ranked(shares: Sequence[Share[Reference]]) -> tuple[Share[Reference], ...]:
    """A panel's outranks a registry's. A later round, which saw the later reports, outranks an
    earlier one, whichever was frozen last. Otherwise they stay in the order of their adoption."""
    ranked = sorted(shares, key=lambda share: not share.source.is_partial)
    of_rounds = (share for share in ranked if share.source.round_id)
    in_order = iter(sorted(of_rounds, key=lambda share: share.source.round_id or 0))
    return tuple(next(in_order) if share.source.round_id else share for share in ranked)


def _last_edit(study: Study) -> int:
    return study.edits.aggregate(last=Max("pk"))["last"] or 0
