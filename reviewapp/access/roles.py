"""What each role in a study may do. Anything not listed is denied."""

from enum import StrEnum

from django.db import models


class Role(models.TextChoices):
    COORDINATOR = "coordinator"
    REVIEWER = "reviewer"
    ANALYST = "analyst"


class Permission(StrEnum):
    ENTER = "enter"  # see that the study exists
    STAFF = "staff"  # add and remove people
    MANAGE = "manage"  # import, extract, and open and close rounds
    READ = "read"  # every report, value and result, and their exports
    REVIEW = "review"  # sit on a panel
    BROWSE = "browse"  # a case's reports and its values in the dataset
    EDIT = "edit"  # change those values


GRANTS = {
    Role.COORDINATOR: {
        Permission.ENTER,
        Permission.STAFF,
        Permission.MANAGE,
        Permission.READ,
        Permission.BROWSE,
        Permission.EDIT,
    },
    Role.ANALYST: {Permission.ENTER, Permission.READ, Permission.BROWSE},
    Role.REVIEWER: {Permission.ENTER, Permission.REVIEW, Permission.BROWSE, Permission.EDIT},
}
ADMINISTRATOR_GRANTS = {Permission.ENTER, Permission.STAFF}
