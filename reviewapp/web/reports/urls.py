from django.urls import path

from reviewapp.web.reports import report, views

urlpatterns = [
    path("", views.cases, name="cases"),
    path("<int:case_id>/", views.case, name="case"),
    path("reports/<int:report_id>/", report.report, name="case_report"),
]
