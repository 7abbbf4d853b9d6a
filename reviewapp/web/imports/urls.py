from django.urls import path

from reviewapp.web.imports import views

urlpatterns = [
    path("reports/", views.upload, {"kind": "reports"}, name="upload_reports"),
    path("values/", views.upload, {"kind": "values"}, name="import_values"),
    path("verdicts/", views.upload, {"kind": "verdicts"}, name="import_verdicts"),
    path("reference/", views.upload, {"kind": "reference"}, name="import_reference"),
    path("edits/", views.upload, {"kind": "edits"}, name="import_edits"),
    path("codes/", views.upload, {"kind": "codes"}, name="import_codes"),
    path("outcomes/", views.upload, {"kind": "outcomes"}, name="import_outcomes"),
    path("<int:import_id>/", views.preview, name="import"),
]
