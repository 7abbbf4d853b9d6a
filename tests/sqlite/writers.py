from contextlib import closing

from django.db import connection

from reviewapp.studies.models import Study


def rename_studies(is_waiting):
    """For another thread. It sets the event once it has said that it wants the lock."""

    def announce(execute, *statement):
        is_waiting.set()
        return execute(*statement)

    with closing(connection):
        connection.ensure_connection()
        with connection.execute_wrapper(announce):
            Study.objects.update(name="Renamed")
