"""A server on a free loopback port, and what the tests of the page and the report both look for."""

from stream_app.explorer import hosting

MARKUP = '</script><img src=x onerror="window.hacked=1"><b>bold</b><!-- $title \u2028 javascript:alert(1)'
AUTHOR = "<i onclick=alert(1)>mallory</i>"
MARKUP_FRAME = {"from": "2025-09-19T03:00:00.400Z", "to": "2025-09-19T03:00:00.600Z"}
MARKED = "🎬👩‍🚀 a Zeppelin https://example.org/z over the quayside"
SENSITIVE_FRAME = {"from": "2025-09-19T03:00:01.400Z", "to": "2025-09-19T03:00:01.600Z"}


def serving(source, **options):
    return hosting.serving(source, **{"title": "Larkhaven", "port": 0} | options)


def ids_in(part):
    return part.locator(".post").evaluate_all("posts => posts.map(post => post.dataset.id)")
