from datetime import timedelta

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models

# An account's creation was recorded in the same transaction, under its first username.
CREATIONS = ("account.invite", "account.first_administrator")
MOMENT = timedelta(seconds=1)


def find_accounts(apps: Apps, schema_editor: object) -> None:
    """An entry belongs to whoever had last taken its username, where that can be told."""
    events = apps.get_model("audit", "Event").objects.order_by("pk")
    renames = events.filter(action="account.change", detail__fields__icontains="username")
    taken = {(event.at, event.detail["account"]): None for event in renames}
    accounts = apps.get_model(settings.AUTH_USER_MODEL).objects
    for pk, username, joined in accounts.values_list("pk", "username", "date_joined"):
        creations = events.filter(action__in=CREATIONS, at__range=(joined, joined + MOMENT))
        if creation := creations.first():
            taken[joined, creation.detail.get("account", creation.actor)] = pk
        renamed = renames.filter(detail__account=username, at__gte=joined).last()
        taken[renamed.at if renamed else joined, username] = pk
    for since, username in sorted(taken):
        events.filter(actor=username, at__gte=since).update(account_id=taken[since, username])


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
