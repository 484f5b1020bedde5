"""One real broker for the whole run, and the demo event as the embedded driver builds it."""

import os
import subprocess
import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import stream_app
from scripts.local_kafka import LocalKafka, free_port, missing_tools
from scripts.local_worker import LocalWorker
from stream_app.demo import write_festival
from stream_app.kafka.replay import replay
from tests.stream_app.kafka.helpers import PASSWORD, USER, absorbed


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """It also listens for SASL over TLS, on `secure_address`, with the self-signed `certificate`."""
    if advice := missing_tools():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
    folder = tmp_path_factory.mktemp("broker")
    keytool = ["keytool", "-keystore", "keys.p12", "-storepass", "changeit", "-alias", "broker"]
    for step in (
        ["-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1", "-validity", "2"],
        ["-exportcert", "-rfc", "-file", "broker.pem"],
    ):
        subprocess.run([*keytool, *step], cwd=folder, check=True, capture_output=True)
    security, port = "org.apache.kafka.common.security", free_port()
    properties = {
        "log.retention.check.interval.ms": "2000",
        "log.segment.delete.delay.ms": "500",
        "ssl.keystore.type": "PKCS12",
        "ssl.keystore.location": "keys.p12",
        "ssl.keystore.password": "changeit",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'{security}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        ),
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            f"{security}.scram.ScramLoginModule required;"
        ),
    }
    with LocalKafka(folder, listeners={"SASL_SSL": port}, properties=properties) as kafka:
        kafka.secure_address, kafka.certificate = f"127.0.0.1:{port}", folder / "broker.pem"
        yield kafka


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    posts = write_festival(folder).posts
    stream_app.build(posts, folder / "event")
    with stream_app.open(folder / "event") as embedded:
        lines = posts.read_bytes().splitlines()
        yield SimpleNamespace(posts=posts, lines=lines, model=folder / "event" / "model", embedded=embedded)


@pytest.fixture(scope="session")
def served(broker, demo, tmp_path_factory):
    """The demo, replayed into one worker. Tests only ask it questions."""
    url, port = f"kafka://{broker.address}/served", free_port()
    with LocalWorker(
        url, demo.model, tmp_path_factory.mktemp("served") / "w", f"--metrics-port={port}"
    ) as worker:
        replay(demo.posts, url, wait=False)
        worker.ready()
        yield SimpleNamespace(url=absorbed(url), worker=worker, metrics=f"http://127.0.0.1:{port}")


@pytest.fixture
def url(broker):
    return f"kafka://{broker.address}/{uuid.uuid4().hex}"


@pytest.fixture
def start_worker(url, demo, tmp_path):
    """Starts a worker on `url` in the folder of this name. All are killed after the test."""
    with ExitStack() as stack:

        def start(name="a", *options, url=url, model=demo.model, env={}):  # noqa: B006
            worker = stack.enter_context(LocalWorker(url, model, tmp_path / name, *options, env=env))
            stack.callback(lambda: print(f"--- worker {name}\n{worker.log}"))
            return worker

        yield start
