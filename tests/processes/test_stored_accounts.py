"""Accounts that come from 0.1.0's database, or from a backup."""

import pytest

from tests.installation import Installation

AS_STORED = """
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.loader import MigrationLoader
    from django.contrib.auth.hashers import make_password
    call_command("migrate", "access", "0001", verbosity=0, backup=False)
    then = MigrationLoader(connection).project_state(("access", "0001_initial")).apps
    make = then.get_model("access", "User").objects.create
    ann = make(username="ann", name="Ann", password="md5$salt$hash")
    make(username="accepted", name="A", invited_by=ann, password="md5$salt$hash")
    make(username="promoted", name="P", invited_by=ann, password="md5$salt$hash", is_superuser=True)
    make(username="unused", name="U", invited_by=ann, password=make_password(None))
    make(username="hospital", name="H", invited_by=ann, password="!", uses_directory=True)
    call_command("migrate", verbosity=0, backup=False)

    from reviewapp.access.models import User
    from reviewapp.access.vouching import outgrew_inviter
    for user in User.objects.order_by("pk"):
        print(user.username, user.is_vouched_for, outgrew_inviter(user), user.is_invited)
"""


def test_whoever_accepted_a_coordinators_link_is_unconfirmed_after_the_upgrade(tmp_path):
    assert Installation(tmp_path).run(AS_STORED).splitlines() == [
        "ann True False False",
        "accepted False False False",
        "promoted False True False",
        "unused True False True",
        "hospital True False False",
    ]


RESTORED = """
    from pathlib import Path
    from reviewapp.studies.invitations import cancel_invitation, invite, invited_by_link
    from reviewapp.upkeep.backups import back_up
    from reviewapp.upkeep.restoring import restore
    secret = invite(actor=SYSTEM, user=(user := member(study(0), "analyst", name="Ada")))
    print(invited_by_link(secret))
    back_up(Path("backup.zip"))
    cancel_invitation(actor=SYSTEM, user=user)
    restore(Path("backup.zip"))
    print(invited_by_link(secret))
"""


@pytest.mark.usefixtures("migrated")
def test_a_restore_brings_back_no_link(tmp_path):
    assert Installation(tmp_path).run(RESTORED).splitlines() == ["Ada", "None"]
