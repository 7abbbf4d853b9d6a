from django.conf import settings
from django.http import HttpRequest


def public_address(request: HttpRequest, path: str) -> str:
    """Behind a proxy, the request's own scheme and host are not those that people use."""
    return request.build_absolute_uri(settings.PUBLIC_URL + path)
