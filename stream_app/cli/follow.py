from typing import Any

import click

import stream_app
from offline.base.progress import notices
from stream_app.cli import live
from stream_app.cli.layout import layout_options
from stream_app.cli.picturing import picture_options
from stream_app.cli.reading import reading_options
from stream_app.render import Format


@click.command()
@click.argument("feed", metavar="FEED")
@click.option("--out", metavar="EVENT", help="The event folder to make or go on with.")
@click.option("--into", metavar="kafka://HOST:PORT/NAME", help="Publish the posts there instead.")
@click.option("--match", metavar="QUERY", help='Only posts that match, such as "#harbourfest OR harbour".')
@live.sensitivity_option
@live.alert_options
@click.option("--explore", is_flag=True, help="Also serve the event's page.")
@click.option("--port", type=click.IntRange(0, 65535), help="The page's port.  [default: 8642, if free]")
@click.option("--speed", type=float, help="Pace a file by event time: 20 plays a minute in three seconds.")
@layout_options
@reading_options
@picture_options
def command(
    feed: str,
    out: str | None,
    into: str | None,
    explore: bool,
    port: int | None,
    format: Format,
    **given: Any,
) -> None:
    """Start an event from nothing, and print an alert for each moment as it happens.

    FEED is a file, - for a pipe, bluesky, or mastodon://HOST. Run it again to go on where it stopped.
    """
    event = out or into
    if not event or (out and into):
        raise click.UsageError("Give either --out EVENT or --into kafka://HOST:PORT/NAME.")
    if into and not into.startswith("kafka:"):
        raise click.UsageError("--into takes kafka://HOST:PORT/NAME; for a folder, use --out.")
    with live.until_stopped():
        if explore:
            live.follow_with_page(feed, event, port, format, **given)
        live.show_live(stream_app.follow(feed, event, **given), format)
    if event.startswith("kafka:"):
        notices.info("Published; `streamgrid watch --from-start` shows the alerts.")
        return
    with stream_app.open(event) as source:
        status = source.status()
    notices.info(
        f"{event} holds {status.posts:,} posts, "
        f"besides {status.duplicates:,} duplicates and {status.rejected:,} rejected records."
    )
