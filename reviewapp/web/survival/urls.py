from django.urls import path

from reviewapp.web.survival import landmark, outcomes, views

urlpatterns = [
    path("", views.survival, name="survival"),
    path("results/<int:analysis_id>/", views.result, name="cohort_result"),
    path("results/<int:analysis_id>/curves/", views.curves, name="draw_curves"),
    path("landmark/", landmark.change, name="set_landmark"),
    path("landmark/read/", landmark.read, name="read_to_landmark"),
    path("outcomes/", outcomes.outcomes, name="outcomes"),
]
