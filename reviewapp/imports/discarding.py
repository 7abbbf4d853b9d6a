"""Deleting uploads, which can be too large for one transaction."""

from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from reviewapp.imports.models import Import
from reviewapp.studies.models import Upload
from reviewapp.studies.uploads import empty_upload

KEPT_FOR = timedelta(days=1)


def discard_uploads(uploads: Iterable[Upload]) -> None:
    """The imports that read them go first, so that none takes part of a file for the whole."""
    for upload in uploads:
        Import.objects.filter(Q(upload=upload) | Q(spool=upload)).delete()
        empty_upload(upload)
        upload.delete()


def forget_old_uploads() -> None:
    discard_uploads(Upload.objects.filter(uploaded_at__lt=timezone.now() - KEPT_FOR))
