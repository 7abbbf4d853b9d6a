from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from reviewapp.access.roles import Permission
from reviewapp.analyses.benchmark.operations import rank_runs
from reviewapp.analyses.operations import export_table
from reviewapp.api import serializers as shapes
from reviewapp.api.base import StudyView, View
from reviewapp.api.waiting import may_take_long
from reviewapp.audit.log import record_reading
from reviewapp.benchmarking.embeddings import Scoring
from reviewapp.files.content import tidy
from reviewapp.files.rows import Row
from reviewapp.imports.driver import take_in
from reviewapp.imports.kinds import Kind, Options, Reports, Values
from reviewapp.references.answers import refuse_if_withdrawn
from reviewapp.runs.operations import start_run
from reviewapp.runs.planning import ModelOptions
from reviewapp.runs.progress import progress_of
from reviewapp.runs.results import finished_cases
from reviewapp.runs.reuse import Reusing
from reviewapp.runs.values import results_of
from reviewapp.studies.permissions import require, studies_of


class Upload(StudyView):
    def import_items(
        self, kind: type[Kind], items: list[dict[str, Any]], name: str = ""
    ) -> Response:
        rows = [
            Row(f"item {at}", {key: tidy(str(cell)) for key, cell in item.items()})
            for at, item in enumerate(items)
        ]
        summary = take_in(kind(self.actor, self.study, Options(name=name)), rows)
        return Response(shapes.ImportShape(summary).data)


class StudyList(View, generics.ListAPIView[Any]):
    """The studies that you are in."""

    serializer_class = shapes.StudyShape

    def get_queryset(self) -> QuerySet[Any]:
        return studies_of(self.actor)


class ReportUpload(Upload):
    open_to_panel = True

    @extend_schema(request=shapes.ReportsShape, responses=shapes.ImportShape)
    def post(self, request: Request, study_id: int) -> Response:
        """Import reports. Sending them again doubles nothing."""
        require(self.actor, Permission.MANAGE, self.study)
        return self.import_items(Reports, self.given(shapes.ReportsShape)["reports"])


class ValueUpload(Upload):
    @extend_schema(request=shapes.GivenValuesShape, responses=shapes.ImportShape)
    def post(self, request: Request, study_id: int) -> Response:
        """Make a run from another tool's values."""
        require(self.actor, Permission.MANAGE, self.study)
        given = self.given(shapes.GivenValuesShape)
        return self.import_items(Values, given["values"], given["name"])


class RunList(StudyView, generics.ListAPIView[Any]):
    serializer_class = shapes.RunShape

    def get_queryset(self) -> QuerySet[Any]:
        return self.study.runs.without_tryouts()

    @extend_schema(request=shapes.NewRunShape, responses={201: shapes.RunShape})
    @may_take_long
    def post(self, request: Request, study_id: int) -> Response:
        """Start a run."""
        given = self.given(shapes.NewRunShape)
        options, fields = ModelOptions(mode=given.pop("mode")), given.pop("field_keys", ())
        given["reusing"] = Reusing(given.pop("afresh"), given.pop("same_model"))
        run = start_run(actor=self.actor, study=self.study, options=options, fields=fields, **given)
        return Response(shapes.RunShape(run).data, status=201)


class RunProgress(StudyView, generics.RetrieveAPIView[Any]):
    """How far a run has got."""

    serializer_class = shapes.ProgressShape

    def get_object(self) -> object:
        return progress_of(get_object_or_404(self.study.runs, pk=self.kwargs["run_id"]))


class RunValues(StudyView):
    @extend_schema(responses=shapes.CaseValuesShape(many=True))
    def get(self, request: Request, study_id: int, run_id: int) -> Response:
        """The values of a run's finished cases, after the clinical rules."""
        run = get_object_or_404(self.study.runs, pk=run_id)
        page = self.paginate_queryset(finished_cases(run)) or []
        record_reading(
            self.actor, "values.fetch", study_id, [each.case_id for each in page], run=run.pk
        )
        results = results_of(
            run, run.cases.filter(pk__in=[each.pk for each in page]).order_by("pk")
        )
        cases = [{"case_id": each.case.identifier, "values": values} for each, values in results]
        return self.get_paginated_response(shapes.CaseValuesShape(cases, many=True).data)


class ReferenceList(StudyView, generics.ListAPIView[Any]):
    """Every version of every reference."""

    serializer_class = shapes.ReferenceShape

    def get_queryset(self) -> QuerySet[Any]:
        return self.study.references.prefetch_related("round__seats")


class ReferenceAnswers(StudyView):
    @extend_schema(responses=shapes.AnswerShape(many=True))
    def get(self, request: Request, study_id: int, reference_id: int) -> Response:
        """With case ids and free text, for use within the hospital. To share one, export it."""
        reference = get_object_or_404(self.study.references, pk=reference_id)
        refuse_if_withdrawn(reference)
        answers = self.along_keys(reference.answers.all(), ("answers", reference.pk))
        page = self.paginate_queryset(answers.select_related("case")) or []
        cases = [each.case_id for each in page]
        record_reading(self.actor, "reference.fetch", study_id, cases, reference=reference.pk)
        return self.get_paginated_response(shapes.AnswerShape(page, many=True).data)


class BenchmarkStart(StudyView):
    @extend_schema(request=shapes.NewBenchmarkShape, responses={202: shapes.AnalysisShape})
    def post(self, request: Request, study_id: int) -> Response:
        """Rank runs against a reference. Its tables are there once the analysis lists them."""
        given = self.given(shapes.NewBenchmarkShape)
        analysis = rank_runs(
            actor=self.actor,
            reference=get_object_or_404(self.study.references, pk=given["reference"]),
            runs=[get_object_or_404(self.study.runs, pk=each) for each in given["runs"]],
            scoring=Scoring(),
        )
        return Response(shapes.AnalysisShape(analysis).data, status=202)


class AnalysisList(StudyView, generics.ListAPIView[Any]):
    serializer_class = shapes.AnalysisShape

    def get_queryset(self) -> QuerySet[Any]:
        return self.study.analyses.defer("cases")

    @may_take_long
    def get(self, request: Request, **ids: int) -> Response:
        return self.list(request)


class AnalysisDetail(StudyView, generics.RetrieveAPIView[Any]):
    serializer_class = shapes.AnalysisShape

    def get_object(self) -> object:
        return get_object_or_404(self.study.analyses, pk=self.kwargs["analysis_id"])

    @may_take_long
    def get(self, request: Request, **ids: int) -> Response:
        return self.retrieve(request)


class AnalysisTable(StudyView, generics.RetrieveAPIView[Any]):
    serializer_class = shapes.TableShape

    def get_object(self) -> object:
        analysis = get_object_or_404(self.study.analyses, pk=self.kwargs["analysis_id"])
        table = get_object_or_404(analysis.tables, name=self.kwargs["name"])
        return export_table(actor=self.actor, table=table)
