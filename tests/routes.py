"""Every address that the product serves."""

from django.urls import URLResolver, get_resolver


def routes(patterns=None, parameters=()):
    """The name and parameters of each address."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        own = (*parameters, *each.pattern.regex.groupindex)
        if not isinstance(each, URLResolver):
            yield each.name, own
        else:
            yield from routes(each.url_patterns, own)
