"""Where an event lives on Kafka, and how its topics are laid out."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from offline.base.errors import StreamGridError

Role = Literal[
    "posts", "assigned", "models", "rejected", "requests", "summaries", "replies", "bursts", "alerts"
]
ROLES: tuple[Role, ...] = get_args(Role)

MAX_RECORD_BYTES = 1_000_000
"""The largest value that goes to a public topic. Kafka's default limit is 1,048,588 bytes a batch."""
MAX_SEGMENT_BYTES = 2_000_000
"""The largest on NAME.assigned."""
FILLER = b'{"purging": true}'
"""A record that a purge sends to close a broker's file. It is no post, and counts as nothing."""

_SERVER = re.compile(r"(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?", re.ASCII | re.IGNORECASE)
_NAME = re.compile(r"\w[\w.-]{0,199}", re.ASCII)


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """How missing topics are created. Topics that exist keep their partitions and replicas."""

    partitions: int = 4
    """Of NAME.posts, and so the most workers that can assign topics at once."""
    replication: int | None = None
    """None takes three copies, or one a broker in a smaller cluster."""


USUAL_LAYOUT = Layout()


@dataclass(frozen=True, slots=True)
class Address:
    servers: tuple[str, ...]
    name: str

    def topic(self, role: Role) -> str:
        return f"{self.name}.{role}"

    @property
    def assigners(self) -> str:
        """The consumer group of stage 1."""
        return f"{self.name}.assigners"

    @property
    def owners(self) -> str:
        """The consumer group of stage 2, which is the Faust app's id."""
        return f"{self.name}.owners"

    @property
    def cluster(self) -> str:
        return ",".join(self.servers)

    def __str__(self) -> str:
        return f"kafka://{self.cluster}/{self.name}"


def parse_address(url: str) -> Address:
    """Read kafka://HOST:PORT/NAME. Errors never repeat the text, which may hold a password.

    >>> parse_address("kafka://a:9093,b/sundance")
    Address(servers=('a:9093', 'b:9092'), name='sundance')
    """
    if "@" in url:
        raise StreamGridError(
            "A Kafka address holds no user or password; set STREAMGRID_KAFKA_SASL_USERNAME and "
            "STREAMGRID_KAFKA_SASL_PASSWORD instead."
        )
    scheme, _, rest = url.strip().partition("://")
    cluster, _, name = rest.removesuffix("/").partition("/")
    servers = [_SERVER.fullmatch(server) for server in cluster.split(",")]
    valid = [found for found in servers if found and 0 < int(found["port"] or 9092) < 65536]
    if scheme.lower() != "kafka" or len(valid) < len(servers) or not name:
        raise StreamGridError("That is no Kafka address; write it as kafka://HOST:PORT/NAME.")
    if not _NAME.fullmatch(name):
        raise StreamGridError("An event's name on Kafka has up to 200 of A-Z, a-z, 0-9, '.', '_' and '-'.")
    return Address(tuple(f"{found['host']}:{found['port'] or 9092}" for found in valid), name)
