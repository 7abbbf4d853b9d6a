"""Keeping a file while its import is previewed."""

from reviewapp.access.actors import Actor
from reviewapp.access.roles import Permission
from reviewapp.audit.log import record
from reviewapp.files.content import check_size, tidy
from reviewapp.files.limits import MEGABYTE
from reviewapp.files.sources import File
from reviewapp.studies.models import Study, Upload
from reviewapp.studies.permissions import require
from reviewapp.write_lock import give_way

PIECE_BYTES = 4 * MEGABYTE


def keep_upload(*, actor: Actor, study: Study, file: File) -> Upload:
    """Not one transaction, which would keep reviewers waiting. The sweep clears a broken one."""
    require(actor, Permission.MANAGE, study)
    check_size(size := file.size)
    upload = study.uploads.create(name=tidy(file.name))
    file.stream.seek(0)
    while piece := file.stream.read(PIECE_BYTES):
        give_way()
        upload.pieces.create(data=piece)
    record(actor, "file.upload", study.pk, upload=upload.pk, size=size)
    return upload


def empty_upload(upload: Upload) -> None:
    """A piece at a time, since SQLite overwrites each. No import may be left that would read it."""
    for pk in upload.pieces.values_list("pk", flat=True):
        give_way()
        upload.pieces.filter(pk=pk).delete()
