from django.core.exceptions import ValidationError


class DirectoryUnavailable(ValidationError):
    """No verdict on the password, so it counts towards no lock. A sign-in form shows it."""

    def __init__(self) -> None:
        super().__init__(
            "The hospital's sign-in service cannot be used just now. This is not about your "
            "password. Try again shortly, and tell IT if it lasts."
        )
