from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import include, path
from django.views.decorators.http import require_safe
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.renderers import JSONRenderer

from reviewapp.api import datasets, rounds, views, waiting

within_a_study = [
    path("reports/", views.ReportUpload.as_view(), name="api_reports"),
    path("values/", views.ValueUpload.as_view(), name="api_import_values"),
    path("runs/", views.RunList.as_view(), name="api_runs"),
    path("runs/<int:run_id>/", views.RunProgress.as_view(), name="api_run"),
    path("runs/<int:run_id>/values/", views.RunValues.as_view(), name="api_values"),
    path("dataset/", datasets.DatasetValues.as_view(), name="api_dataset"),
    path("dataset/cases/<int:case_id>/", datasets.DatasetCase.as_view(), name="api_dataset_case"),
    path("dataset/sources/", datasets.DatasetSources.as_view(), name="api_dataset_sources"),
    path("edits/", datasets.EditList.as_view(), name="api_edits"),
    path("edits/<int:edit_id>/undo/", datasets.EditUndo.as_view(), name="api_undo_edit"),
    path("versions/", datasets.VersionList.as_view(), name="api_versions"),
    path(
        "versions/<int:number>/values/", datasets.VersionValues.as_view(), name="api_version_values"
    ),
    path("rounds/", rounds.RoundList.as_view(), name="api_rounds"),
    path("rounds/<int:round_id>/verdicts/", rounds.RoundVerdicts.as_view(), name="api_verdicts"),
    path("references/", views.ReferenceList.as_view(), name="api_references"),
    path(
        "references/<int:reference_id>/answers/",
        views.ReferenceAnswers.as_view(),
        name="api_answers",
    ),
    path("benchmarks/", views.BenchmarkStart.as_view(), name="api_benchmarks"),
    path("analyses/", views.AnalysisList.as_view(), name="api_analyses"),
    path("analyses/<int:analysis_id>/", views.AnalysisDetail.as_view(), name="api_analysis"),
    path(
        "analyses/<int:analysis_id>/tables/<slug:name>/",
        views.AnalysisTable.as_view(),
        name="api_table",
    ),
    path("waiting/<slug:token>/", waiting.Waiting.as_view(), name="api_waiting"),
]
# Plain JSON first, which any browser shows. The other kind is indented into thousands of lines.
schema = SpectacularJSONAPIView.as_view(renderer_classes=[JSONRenderer, OpenApiJsonRenderer])
swagger = SpectacularSwaggerSplitView.as_view(url_name="api_schema")
# Swagger UI styles itself inline. The page holds nothing of any study.
swagger_policy = csp_update({"style-src": [SELF, UNSAFE_INLINE], "img-src": [SELF, "data:"]})

urlpatterns = [
    path(
        "",
        swagger_policy(require_safe(swagger)),
        name="api_page",
    ),
    path("schema/", schema, name="api_schema"),
    path("studies/", views.StudyList.as_view(), name="api_studies"),
    path("studies/<int:study_id>/", include(within_a_study)),
]
