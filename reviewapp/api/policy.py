"""Who is calling, and how a refusal is put."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions, pagination, parsers, views
from rest_framework.authentication import TokenAuthentication
from rest_framework.response import Response

from reviewapp.access.models import User
from reviewapp.access.tokens import holder_of
from reviewapp.errors import Refused

REFUSALS = {
    "400": "The request is not well formed.",
    "401": "The token is missing, revoked or out of date.",
    "403": "Your role does not allow it, or you sit on the panel of an open round.",
    "404": "There is no such thing in a study of yours.",
    "409": "The study's state or the data do not allow it. `detail` says what to do.",
    "429": "Too many requests. Wait for as long as `Retry-After` says.",
    "503": "The database was busy, and nothing was stored. Send it again.",
}


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := holder_of(key):
            return user, None
        raise exceptions.AuthenticationFailed(REFUSALS["401"])


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name = BearerToken, "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Parser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError:
            raise exceptions.ParseError("The JSON is nested too deep.") from None


class Paging(pagination.CursorPagination):
    """By cursor, so that the last page of three million values costs what the first does."""

    ordering = "pk"
    page_size, max_page_size, page_size_query_param = 100, 1000, "page_size"


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status=409)
    return views.exception_handler(error, context)


def describe_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    for path in result["paths"].values():
        for operation in path.values():
            operation["responses"] |= {code: {"description": why} for code, why in REFUSALS.items()}
    return result
