"""Other people's clusters: rights, OAuth, client certificates, topics with limits, and several brokers."""

import base64
import json
import signal
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from aiohttp import web
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

import stream_app
from offline.base.errors import StreamGridError
from scripts.local_kafka import LocalKafka, free_port
from scripts.local_worker import wait_for
from stream_app.kafka import topics
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.replay import replay
from stream_app.kafka.security import load_security, tls_fault
from tests.stream_app.feeds import servers
from tests.stream_app.kafka.helpers import assert_like_embedded, publish, refusal, status_when, streamgrid

RIGHTS = {
    "worker": [("TOPIC", "", "READ"), ("TOPIC", "", "WRITE"), ("GROUP", "", "READ")],
    "asker": [("TOPIC", "requests", "WRITE"), ("TOPIC", "summaries", "READ"), ("TOPIC", "replies", "READ")],
}
RIGHTS["watcher"] = [("TOPIC", "alerts", "READ")]
RIGHTS["replayer"] = [*RIGHTS["asker"], ("TOPIC", "posts", "WRITE")]


def settings(**given):
    return {f"STREAMGRID_KAFKA_{name.upper()}": str(value) for name, value in given.items()}


def token(user):
    """An unsigned JWT, which Kafka's default validator takes."""
    parts = {"alg": "none"}, {"sub": user, "iat": int(time.time()), "exp": int(time.time()) + 3600}
    return (
        ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
        + "."
    )


@pytest.fixture(scope="module")
def managed(broker, tmp_path_factory):
    """A broker with ACLs: OAuth on `oauth`, client certificates on `mutual`, and a superuser on `address`."""
    folder = tmp_path_factory.mktemp("managed")
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
    for name, more in (("ca", []), ("broker", signed), ("worker", signed)):
        files = ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
        usage = ["-addext", "keyUsage=keyCertSign"] if name == "ca" else []
        subprocess.run([*new, *files, *more, *usage], cwd=folder, check=True, capture_output=True)
    (folder / "both.pem").write_text(
        (folder / "broker.key").read_text() + (folder / "broker.pem").read_text()
    )
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "both.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": "ca.pem",
        "ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config": (
            "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
            'unsecuredLoginStringClaim_sub="broker";'
        ),
    }
    ports = {"SASL_PLAINTEXT": free_port(), "SSL": free_port()}
    with LocalKafka(folder, listeners=ports, properties=properties) as kafka:
        kafka.oauth, kafka.mutual = (f"127.0.0.1:{port}" for port in ports.values())
        yield kafka


def grant(managed, name):
    """Create an event's topics, and give each user the rights that the docs list."""
    cluster = Cluster(f"kafka://{managed.address}/{name}")
    topics.create_topics(cluster, Layout())
    acls = [
        ACL(
            f"User:{user}",
            "*",
            ACLOperation[operation],
            ACLPermissionType.ALLOW,
            ResourcePattern(ResourceType[kind], f"{name}.{role}", ACLResourcePatternType.PREFIXED),
        )
        for user, rights in RIGHTS.items()
        for kind, role, operation in rights
    ]
    with cluster.admin() as admin:
        assert not admin.create_acls(acls)["failed"]


@pytest.fixture
def login():
    """The settings with which a user gets a token from an OAuth server on loopback."""

    class Issuer(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            user, secret = base64.b64decode(self.headers["Authorization"].split()[1]).decode().split(":")
            self.send_response(200 if (secret, form) == ("s3cret", b"grant_type=client_credentials") else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": token(user), "expires_in": 3600}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Issuer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield (
            lambda user, secret="s3cret": (
                {"no_proxy": "127.0.0.1"}
                | settings(
                    security_protocol="SASL_PLAINTEXT",
                    sasl_oauthbearer_token_endpoint_url=f"http://127.0.0.1:{server.server_port}/token",
                    sasl_oauthbearer_client_id=user,
                    sasl_oauthbearer_client_secret=secret,
                )
            )
        )
        server.shutdown()


def test_a_watch_needs_only_to_read_and_says_that_its_webhook_keeps_no_place(
    managed, login, monkeypatch, caplog
):
    grant(managed, "watched")
    post = dict.fromkeys(("author", "url", "topic")) | {
        "id": "1",
        "time": "2025-01-01T00:00Z",
        "text": "a fire",
    }
    post |= {"media": [], "topic_terms": [], "rank": 1, "score": 20, "copies": 1}
    alert = {"at": post["time"], "from": post["time"], "terms": ["fire"], "posts": 9, "post": post}
    publish(f"kafka://{managed.address}/watched", "alerts", [json.dumps(alert).encode()], key=b"1")
    for name, value in login("watcher").items():
        monkeypatch.setenv(name, value)
    taken = []

    async def hook(request):
        taken.append(await request.json())
        return web.Response()

    with servers.server({"/hook": hook}) as port:
        url, address = f"kafka://{managed.oauth}/watched", f"http://127.0.0.1:{port}/hook"
        with closing(stream_app.watch(url, from_start=True, webhook=address)) as alerts:
            assert next(alerts).post.text == "a fire"
            wait_for(lambda: taken, "the webhook")
    assert caplog.text.count("Read on the group watched.webhook-") == 1


def test_users_with_just_the_listed_rights_and_oauth_tokens(managed, login, demo, start_worker):
    grant(managed, "least")
    url = f"kafka://{managed.oauth}/least"
    worker = start_worker(url=url, env=login("worker")).ready()
    replayed = streamgrid("replay", demo.posts, "--into", url, env=login("replayer"))
    assert replayed.returncode == 0 and "retention" not in replayed.stderr + worker.log
    worker.process.send_signal(signal.SIGSTOP)  # so that the client looks whether any worker runs
    threading.Timer(5, worker.process.send_signal, [signal.SIGCONT]).start()
    asked = streamgrid("status", url, "--format=json", env=login("asker"))
    assert json.loads(asked.stdout)["posts"] == len(demo.lines)
    assert "denies this user the topic least.summaries" in refusal(
        streamgrid("status", url, env=login("nobody"))
    )
    assert "least.posts" in refusal(streamgrid("remove", url, "--id", "1", env=login("asker")))
    wrong = refusal(streamgrid("status", url, env=login("asker", "guess-1")))
    assert "Cannot get a token" in wrong and "401" in wrong and "guess-1" not in wrong


def test_a_client_certificate(managed, start_worker):
    grant(managed, "mutual")
    url, trust = f"kafka://{managed.mutual}/mutual", settings(ssl_ca_location=managed.folder / "ca.pem")
    own = trust | settings(
        ssl_certificate_location=managed.folder / "worker.pem", ssl_key_location=managed.folder / "worker.key"
    )
    start_worker(url=url, env=own).ready()
    assert streamgrid("status", url, env=own).returncode == 0
    assert "ssl.certificate.location" in refusal(streamgrid("status", url, env=trust))


def test_a_certificate_that_newer_pythons_refuse_is_named(managed, tmp_path):
    lax = [
        "openssl",
        "req",
        "-x509",
        "-key",
        managed.folder / "ca.key",
        "-subj",
        "/CN=ca",
        "-out",
        tmp_path / "lax.pem",
    ]
    subprocess.run(lax, check=True, capture_output=True)
    security = load_security(settings(ssl_ca_location=tmp_path / "lax.pem"))
    security.tls.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13
    assert "key usage" in tls_fault(security, managed.mutual).lower()


def test_a_setting_that_the_broker_refuses_is_left_out(url, monkeypatch):
    monkeypatch.setitem(topics.CONFIGS, "replies", topics.CONFIGS["replies"] | {"segment.ms": "-5"})
    assert topics.create_topics(Cluster(url), Layout()) == 4
    assert len(topics.existing_topics(Cluster(url))) == len(topics.CONFIGS)


@pytest.mark.parametrize("limit", [{"cleanup.policy": "compact"}, {"max.message.bytes": "20000"}])
def test_a_topic_that_cannot_take_the_posts_is_named(url, demo, limit):
    cluster = Cluster(url)
    with cluster.admin() as admin:
        layout = {"num_partitions": 1, "replication_factor": 1, "configs": limit}
        admin.create_topics({cluster.address.topic("posts"): layout}, wait_for_metadata=True)
    with pytest.raises(StreamGridError, match=next(iter(limit))):
        replay(demo.posts, url, wait=False)


@pytest.mark.usefixtures("broker")  # for its skip
def test_of_three_brokers_the_leader_of_the_record_is_killed(demo, start_worker, tmp_path):
    controllers, shared = [free_port() for _ in range(3)], {"offsets.topic.replication.factor": "3"}
    nodes = [
        LocalKafka(tmp_path / f"k{n}", properties=shared, controllers=controllers, node=n) for n in range(3)
    ]
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        for node in nodes:
            stack.callback(node.stop, signal.SIGKILL)
        list(threads.map(LocalKafka.start, nodes))
        cluster = Cluster(url := f"kafka://{','.join(node.address for node in nodes)}/three")
        with cluster.admin() as admin:
            wait_for(lambda: len(admin.describe_cluster()["brokers"]) == 3, "all brokers")
            start_worker(url=url).ready()
            (partition,) = admin.describe_topics([cluster.address.topic("assigned")])[0]["partitions"]
        assert len(partition["replica_nodes"]) == 3
        replaying = threads.submit(replay, demo.posts, url, speed=50_000)
        status_when(url, lambda status: status.posts > 0)
        nodes[partition["leader_id"] - 1].stop(signal.SIGKILL)
        assert replaying.result().posts == len(demo.lines)
        assert_like_embedded(url, demo.embedded)
