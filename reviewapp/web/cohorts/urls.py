from django.urls import path

from reviewapp.web.cohorts import summary, variables, views

urlpatterns = [
    path("", views.cohort, name="cohort"),
    path("filters/<int:filter_id>/forget/", views.forget, name="forget_filter"),
    path("figure/", views.figure, name="describe_cohort"),
    path("baseline/", views.baseline, name="tabulate_baseline"),
    path("variables/", variables.variables, name="made_variables"),
    path("variables/<int:variable_id>/delete/", variables.delete, name="delete_variable"),
    path("export/", views.export, name="export_cohort"),
    path("cases/<int:case_id>/", summary.summary, name="case_summary"),
]
