"""What an operator meets: refusals, topic settings, deleting, and security."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from kafka.admin import ConfigResource, UserScramCredentialUpsertion

import stream_app
from offline.base.errors import StreamGridError
from offline.training.blank import blank_model
from scripts.local_kafka import free_port
from stream_app.kafka.address import Layout
from stream_app.kafka.cluster import Cluster
from stream_app.kafka.stamp import STAMP_KEY, Stamp, claim_event, claim_folder
from stream_app.kafka.topics import create_topics, is_ours
from tests.stream_app.kafka.helpers import PASSWORD, USER, publish, refusal, streamgrid


def test_an_unreachable_broker_is_one_sentence(tmp_path):
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        url = f"kafka://127.0.0.1:{closed.getsockname()[1]}/event"
        assert "Cannot reach Kafka" in refusal(streamgrid("status", url))


def test_a_missing_event_and_a_missing_worker_are_one_sentence(url):
    assert "There is no event" in refusal(streamgrid("summarize", url))
    create_topics(Cluster(url), Layout())
    assert "No worker is running" in refusal(streamgrid("summarize", url))


def test_a_replay_of_a_missing_file_creates_no_topics(url, tmp_path):
    assert "nothing.csv" in refusal(streamgrid("replay", tmp_path / "nothing.csv", "--into", url))
    with pytest.raises(StreamGridError, match="There is no event"):
        stream_app.open(url)


def test_topics_follow_the_layout_and_posts_never_expire(url):
    cluster = Cluster(url)
    with pytest.raises(StreamGridError, match="use at most 1"):
        create_topics(cluster, Layout(replication=3))
    assert create_topics(cluster, Layout(partitions=7)) == create_topics(cluster, Layout()) == 7
    with cluster.admin() as admin:
        kept = [ConfigResource("topic", cluster.address.topic(role)) for role in ("posts", "assigned")]
        configs = admin.describe_configs(kept)["topic"]
    assert [config["retention.ms"]["value"] for config in configs.values()] == ["-1", "-1"]


def made_first(cluster, role, configs):
    with cluster.admin() as admin:
        layout = {"num_partitions": 1, "replication_factor": 1, "configs": configs}
        admin.create_topics({cluster.address.topic(role): layout}, wait_for_metadata=True)


def test_a_topic_that_was_there_first_is_left_as_it_is(url):
    cluster = Cluster(url)
    topic = cluster.address.topic("posts")
    made_first(cluster, "posts", {"retention.bytes": "123456789"})
    assert create_topics(cluster, Layout()) == 1
    with cluster.admin() as admin:
        configs = admin.describe_configs([ConfigResource("topic", topic)])["topic"][topic]
    own = {name: c["value"] for name, c in configs.items() if c["config_source"] == "DYNAMIC_TOPIC_CONFIG"}
    assert own == {"retention.bytes": "123456789"}
    assert not is_ours(cluster, "posts") and is_ours(cluster, "assigned")


def test_a_record_that_would_expire_is_refused_at_the_start_and_later(url, start_worker):
    early = Cluster(f"{url}-early")
    made_first(early, "assigned", {"retention.ms": "3600000"})
    with pytest.raises(StreamGridError, match=r"retention.ms=3600000.*set retention.ms=-1"):
        create_topics(early, Layout())
    worker, cluster = start_worker().ready(), Cluster(url)
    with cluster.admin() as admin:
        admin.alter_configs(
            [ConfigResource("topic", cluster.address.topic("assigned"), {"retention.bytes": "9999999"})]
        )
    assert worker.process.wait(60) == 1
    assert "set retention.bytes=-1" in worker.log


def test_a_worker_with_another_model_refuses_to_start(url, start_worker):
    create_topics(Cluster(url), Layout())
    assert claim_event(Cluster(url), None)[0] == claim_event(Cluster(url), None)[0]
    worker = start_worker()
    assert worker.process.wait(120) == 1
    assert f"was filled with model {blank_model().fingerprint}" in worker.log
    assert "under a new name" in worker.log


def test_state_of_an_unknown_format_is_refused(url, tmp_path):
    create_topics(Cluster(url), Layout())
    publish(url, "assigned", [b'{"format": 3}'], key=STAMP_KEY)
    with pytest.raises(StreamGridError, match=r"format 3.*upgrade"):
        claim_event(Cluster(url), None)
    (tmp_path / "worker.json").write_text('{"format": 3}')
    with pytest.raises(StreamGridError, match=r"format 3.*delete that folder"):
        claim_folder(tmp_path, Stamp(1, "event", "model"))


def test_a_worker_refuses_a_folder_in_use_or_not_its_own(served, demo, tmp_path):
    def start(folder):
        return refusal(streamgrid("worker", served.url, "--model", demo.model, "--data-dir", folder))

    assert "Another process is writing" in start(served.worker.folder)
    (tmp_path / "thesis.txt").write_text("mine")
    assert "name a new or empty folder" in start(tmp_path)


def test_delete_asks_spares_a_running_event_and_frees_the_name(url, served, tmp_path):
    assert "stop them first" in refusal(streamgrid("delete", served.url, "--yes"))
    cluster = Cluster(url)
    create_topics(cluster, Layout())
    claim_folder(tmp_path, claim_event(cluster, None)[0].stamp)
    assert streamgrid("delete", url, input="n\n").returncode == 1
    assert streamgrid("delete", url, input="y\n").returncode == 0
    assert "There is no event" in refusal(streamgrid("delete", url, "--yes"))
    create_topics(cluster, Layout())
    with pytest.raises(StreamGridError, match="a deleted one of this name"):
        claim_folder(tmp_path, claim_event(cluster, None)[0].stamp)


def test_tls_with_scram_from_a_file_and_plain_from_the_environment(broker, demo, start_worker, tmp_path):
    url = f"kafka://{broker.secure_address}/secure"
    with Cluster(f"kafka://{broker.address}/secure").admin() as admin:
        admin.alter_user_scram_credentials(
            [UserScramCredentialUpsertion(USER, "SCRAM-SHA-512", PASSWORD, 4096)]
        )
    (tmp_path / "kafka.properties").write_text(
        f"sasl.mechanism=SCRAM-SHA-512\nsasl.username={USER}\nsasl.password={PASSWORD}\n"
        f"ssl.ca.location={broker.certificate}\n"
    )
    scram = {"STREAMGRID_KAFKA_CONFIG": str(tmp_path / "kafka.properties")}
    login = {"STREAMGRID_KAFKA_SASL_USERNAME": USER, "STREAMGRID_KAFKA_SASL_PASSWORD": PASSWORD}
    plain = login | {"STREAMGRID_KAFKA_SSL_CA_LOCATION": str(broker.certificate)}
    workers = [
        start_worker(name, "--verbose", url=url, env=env) for name, env in (("a", scram), ("b", plain))
    ]
    for worker in workers:
        worker.ready()
    assert streamgrid("replay", demo.posts, "--into", url, env=plain).returncode == 0
    assert json.loads(streamgrid("status", url, "--format=json", env=scram).stdout)["posts"] == len(
        demo.lines
    )
    assert not any(PASSWORD in worker.log for worker in workers)

    wrong = refusal(streamgrid("status", url, env=plain | {"STREAMGRID_KAFKA_SASL_PASSWORD": "guess-1"}))
    assert "password" in wrong
    assert "guess-1" not in wrong
    assert "certificate" in refusal(streamgrid("status", url, env=login))  # the broker's is not trusted


@pytest.mark.usefixtures("broker")  # for its skip
def test_the_local_broker_says_ready_and_stops_on_sigterm(tmp_path):
    port, script = free_port(), Path(__file__).parents[3] / "scripts" / "local_kafka.py"
    command = [sys.executable, script, "--port", str(port), "--data-dir", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as kafka:
        try:
            assert kafka.stdout.readline() == "ready\n"
            assert create_topics(Cluster(f"kafka://127.0.0.1:{port}/event"), Layout()) == 4
        finally:
            kafka.send_signal(signal.SIGTERM)
    assert kafka.returncode == 0
    socket.create_server(("127.0.0.1", port)).close()
