"""What an alert shows."""

from stream_app.protocol import Alert
from stream_app.render.formats import Sheet
from stream_app.render.sheets import sheet_of


@sheet_of.register
def _alert(alert: Alert) -> Sheet:
    post, terms = alert.post, " ".join(alert.terms)
    source = " ".join(filter(None, (post.author and f"@{post.author.lstrip('@')}", post.url)))
    return Sheet(
        objects=[alert],
        fields=("at", "from", "terms", "posts", "id", "time", "author", "text", "url"),
        records=[
            (alert.at, alert.start, terms, alert.posts, post.id, post.time, post.author, post.text, post.url)
        ],
        title=f"{alert.at}  {terms}  ({alert.posts:,} posts say “{alert.terms[0]}”)",
        columns=(),
        rows=[],
        notes=list(filter(None, (post.text, source))),
    )
