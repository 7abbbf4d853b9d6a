"""The lock that wrong passwords put on an account. django-axes keeps the count."""

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.db.models import Sum
from django.utils import timezone

from reviewapp.access.models import User


def lock_name(user: User) -> str:
    return user.username.casefold()


def locked_names() -> set[str]:
    recent = AccessAttempt.objects.filter(
        attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME
    )
    totals = recent.values("username").annotate(failures=Sum("failures_since_start"))
    return {
        str(row["username"]) for row in totals.filter(failures__gte=settings.AXES_FAILURE_LIMIT)
    }


def lift_lock(user: User) -> None:
    reset(username=lock_name(user))
