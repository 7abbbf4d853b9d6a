from django.urls import path

from reviewapp.web.benchmarking import mistakes, views

urlpatterns = [
    path("", views.benchmarks, name="benchmarks"),
    path("new/", views.new_benchmark, name="new_benchmark"),
    path("<int:benchmark_id>/", views.benchmark, name="benchmark"),
    path("<int:benchmark_id>/scoring/", views.scoring, name="benchmark_scoring"),
    path("<int:benchmark_id>/remove/", views.remove, name="remove_benchmark"),
    path("<int:benchmark_id>/mistakes/", mistakes.mistakes, name="benchmark_mistakes"),
]
