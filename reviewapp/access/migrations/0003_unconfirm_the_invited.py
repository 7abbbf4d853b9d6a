from django.apps.registry import Apps
from django.db import migrations


def unconfirm(apps: Apps, schema_editor: object) -> None:
    """Whoever invited an account could see its link, and nothing says who used it."""
    accounts = apps.get_model("access", "User").objects
    invited = accounts.filter(invited_by__isnull=False, uses_directory=False)
    invited.exclude(password__startswith="!").update(is_confirmed=False)


class Migration(migrations.Migration):
    dependencies = [("access", "0002_invitations")]

    operations = [migrations.RunPython(unconfirm, migrations.RunPython.noop)]
