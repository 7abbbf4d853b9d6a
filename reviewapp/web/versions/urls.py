from django.urls import path

from reviewapp.web.versions import views

urlpatterns = [
    path("export/", views.export, name="export_dataset"),
    path("versions/", views.versions, name="versions"),
    path("versions/freeze/", views.freeze, name="freeze_dataset"),
    path("versions/<int:number>/", views.version, name="version"),
    path("versions/<int:number>/export/", views.export, name="export_version"),
    path("versions/<int:number>/changes/", views.changes, name="version_changes"),
]
