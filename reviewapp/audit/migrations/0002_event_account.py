from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def find_accounts(apps: Apps, schema_editor: object) -> None:
    """An entry is its username's present holder's, if they had the name by then."""
    events = apps.get_model("audit", "Event").objects
    renames = events.filter(action="account.change", detail__fields__icontains="username")
    renamed_at = {event.detail["account"]: event.at for event in renames.order_by("pk")}
    accounts = apps.get_model(settings.AUTH_USER_MODEL).objects
    for pk, username, joined_at in accounts.values_list("pk", "username", "date_joined"):
        since = max(joined_at, renamed_at.get(username, joined_at))
        events.filter(actor=username, at__gte=since).update(account_id=pk)


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="event",
            name="account_id",
            field=models.BigIntegerField(db_index=True, null=True),
        ),
        migrations.RunPython(find_accounts, migrations.RunPython.noop),
    ]
