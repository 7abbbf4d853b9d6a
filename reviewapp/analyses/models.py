from typing import TYPE_CHECKING, Any, TypeVar

from django.db import models

from reviewapp.analyses.layout import ShownCell, cells, headings
from reviewapp.analyses.requests import KINDS, Request
from reviewapp.files.writing import Table
from reviewapp.jobs.models import Job
from reviewapp.studies.models import Study

if TYPE_CHECKING:
    import pandas as pd

R = TypeVar("R", bound=Request)


class Analysis(Job):
    """A result, and until it is done the record of the work that is owed on it (see work.py)."""

    class Stage(models.TextChoices):
        COMPUTING = "computing"
        DRAWING = "drawing"  # its tables are stored
        DONE = "done"
        FAILED = "failed"

    OWED = (Stage.COMPUTING, Stage.DRAWING)

    study = models.ForeignKey(Study, models.CASCADE, related_name="analyses")
    kind = models.CharField(max_length=20)  # names the package that computes it
    title = models.TextField()
    # These are all that it takes to compute it again, and `digest` is their hash.
    settings = models.JSONField()  # see `request`
    as_published = models.BooleanField()
    seed = models.PositiveIntegerField()
    versions = models.JSONField()  # of ChartQuorum and its libraries
    digest = models.CharField(max_length=64)

    notes = models.JSONField(default=list)
    methods = models.JSONField(default=list)
    cases = models.JSONField(default=list)
    runs = models.JSONField(default=list)
    is_emptied = models.BooleanField(default=False)  # since a case that it read was erased
    created_at = models.DateTimeField(auto_now_add=True)

    stage = models.CharField(max_length=20, choices=Stage, default=Stage.COMPUTING, db_index=True)
    progress = models.FloatField(default=0)
    problem = models.TextField(blank=True)

    class Meta(Job.Meta):
        ordering = ["-pk"]
        verbose_name_plural = "analyses"
        constraints = [
            *Job.Meta.constraints,
            models.UniqueConstraint(fields=["study", "digest"], name="analysed_once"),
        ]

    def __str__(self) -> str:
        return f"{self.title}, as published" if self.as_published else self.title

    @property
    def request(self) -> Request:
        return self.request_as(KINDS[self.kind])

    def request_as(self, kind: type[R]) -> R:
        return kind.model_validate(self.settings)

    @property
    def is_owed(self) -> bool:
        return self.stage in self.OWED

    @property
    def has_tables(self) -> bool:
        return self.tables.exists()

    @property
    def table_names(self) -> list[str]:
        return list(self.tables.values_list("name", flat=True))

    def table(self, name: str) -> "StoredTable":
        return self.tables.get(name=name)


class Output(models.Model):
    name = models.SlugField(max_length=200, db_index=False)
    title = models.TextField()

    class Meta:
        abstract = True
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title


class StoredTable(Output):
    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="tables", db_index=False)
    columns = models.JSONField()
    rows = models.JSONField()
    layout = models.JSONField(default=list)  # see layout.py

    class Meta(Output.Meta):
        constraints = [models.UniqueConstraint(fields=["analysis", "name"], name="one_table")]

    @property
    def content(self) -> Table:
        return Table(self.columns, self.rows)

    @property
    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    @property
    def by_key(self) -> dict[str, dict[str, Any]]:
        """Each record by its first cell."""
        return {record[self.columns[0]]: record for record in self.records}

    @property
    def headings(self) -> list[ShownCell]:
        return headings(self.layout)

    @property
    def lines(self) -> list[list[ShownCell]]:
        return [cells(self.layout, record) for record in self.records]

    @property
    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=self.columns)


class StoredFigure(Output):
    FORMATS = ("svg", "pdf", "png")

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="figures", db_index=False)
    caption = models.TextField()
    svg = models.BinaryField()
    pdf = models.BinaryField()
    png = models.BinaryField()

    class Meta(Output.Meta):
        constraints = [models.UniqueConstraint(fields=["analysis", "name"], name="one_figure")]

    def content(self, extension: str) -> bytes:
        return bytes(getattr(self, extension))
