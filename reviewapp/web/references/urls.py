from django.urls import path

from reviewapp.web.references import exporting, views

urlpatterns = [
    path("", views.references, name="references"),
    path("from-round/<int:round_id>/", views.freeze, name="freeze_reference"),
    path("<int:reference_id>/", views.reference, name="reference"),
    path("<int:reference_id>/changes/", views.changes, name="reference_changes"),
    path("<int:reference_id>/export/", exporting.export, name="export_reference"),
    path("<int:reference_id>/texts/", exporting.texts, name="reference_texts"),
    path("<int:reference_id>/key/", exporting.key, name="reference_key"),
]
