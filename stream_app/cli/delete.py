import sys

import click

from offline.base.progress import notices


@click.command()
@click.argument("url", metavar="kafka://HOST:PORT/NAME")
@click.option("--yes", is_flag=True, help="Do not ask.")
def command(url: str, yes: bool) -> None:
    """Delete an event's topics from Kafka, after asking."""
    from stream_app.kafka.cluster import Cluster
    from stream_app.kafka.topics import delete_topics, existing_topics

    cluster = Cluster(url)
    topics = existing_topics(cluster)
    if not (yes or click.confirm(f"Delete {', '.join(topics)}, with all their posts, for good?", err=True)):
        sys.exit("Nothing was deleted.")
    delete_topics(cluster, topics)
    notices.info(f"Deleted {len(topics)} topics. The workers' folders are of no more use; delete them too.")
