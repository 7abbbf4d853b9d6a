from django.urls import include, path, re_path

from reviewapp.web.analyses import stored, views

within_an_analysis = [
    path("", stored.result, name="stored_result"),
    path("again/", stored.again, name="compute_again"),
    path("remove/", stored.remove, name="remove_analysis"),
    path("progress/", views.progress, name="analysis_progress"),
    path("retry/", views.retry, name="retry_analysis"),
    path("model.zip", views.model, name="analysis_model"),
    path("figures/<slug:name>/", views.picture, name="analysis_picture"),
    re_path(
        r"^figures/(?P<name>[\w-]+)\.(?P<extension>svg|pdf|png)$",
        views.figure,
        name="analysis_figure",
    ),
    re_path(
        r"^tables/(?P<name>[\w-]+)\.(?P<extension>csv|xlsx|docx)$",
        views.table,
        name="analysis_table",
    ),
]

urlpatterns = [
    path("", stored.results, name="stored_results"),
    path("<int:analysis_id>/", include(within_an_analysis)),
]
