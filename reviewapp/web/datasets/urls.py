from django.urls import path

from reviewapp.web.datasets import adopting, case, changes, views

urlpatterns = [
    path("", views.dataset, name="dataset"),
    path("edits/", views.edits, name="dataset_edits"),
    path("changes/", changes.changes, name="dataset_changes"),
    path("changes/read/", changes.read_changed_cases, name="read_changed_cases"),
    path("rules/", views.apply_rules, name="apply_dataset_rules"),
    path("cases/<int:case_id>/", case.case, name="dataset_case"),
    path("cases/<int:case_id>/edit/", case.edit, name="edit_value"),
    path("cases/<int:case_id>/undo/", case.undo, name="undo_edit"),
    path("runs/<int:run_id>/", adopting.run, name="adopt_run"),
    path("references/<int:reference_id>/", adopting.reference, name="adopt_reference"),
    path("run-adoptions/<int:adoption_id>/", adopting.undo_run, name="undo_run_adoption"),
    path(
        "reference-adoptions/<int:adoption_id>/",
        adopting.undo_reference,
        name="undo_reference_adoption",
    ),
]
