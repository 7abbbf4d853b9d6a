"""Following a study's links, as someone who clicks on everything would."""

import html
import re
from urllib.parse import urljoin, urlsplit

from django.urls import resolve

_LINK = re.compile(r'<a\b[^>]*\bhref="([^"#]+)')


def crawl(client, start, chance):
    """Whatever a link leads to must open. A refusal there is a dead end, since it was offered.

    It opens one page of each kind, by chance, so that a step's cost does not grow with the study.
    """
    pending, seen, visited = [(start, "")], {start}, set()
    while pending:
        address, offered_on = pending.pop(chance.randrange(len(pending)))
        page = resolve(urlsplit(address).path).url_name
        if page in visited:
            continue
        visited.add(page)
        response = client.get(address, follow=True)
        assert response.status_code == 200, f"{address}, offered on {offered_on}: {_said(response)}"
        if response.streaming:
            b"".join(response.streaming_content)
            continue
        for link in _LINK.findall(response.text) if "html" in response["Content-Type"] else ():
            target = urljoin(address, html.unescape(link))
            if target.startswith(start) and target not in seen:
                seen.add(target)
                pending.append((target, address))
    return visited


def _said(response):
    main = response.text.partition("<main")[2]
    return f"{response.status_code} {' '.join(re.sub(r'<[^>]*>', ' ', main).split())[:300]}"
