from django.urls import path

from reviewapp.web.runs import values, views

urlpatterns = [
    path("", views.runs, name="runs"),
    path("new/", views.new_run, name="new_run"),
    path("new/forecast/", views.forecast_of_new_run, name="new_run_forecast"),
    path("<int:run_id>/forecast/", views.forecast_of_other_cases, name="run_forecast"),
    path("<int:run_id>/", views.run, name="run"),
    path("<int:run_id>/progress/", views.progress, name="run_progress"),
    path("<int:run_id>/steer/", views.steer, name="steer_run"),
    path("<int:run_id>/values/", values.download_values, name="run_values"),
    path("<int:run_id>/cases/<int:run_case_id>/", values.run_case, name="run_case"),
    path("<int:run_id>/cases/<int:run_case_id>/calls/", values.calls, name="calls"),
]
