import pytest

from offline.base.errors import StreamGridError
from stream_app.kafka import topics
from stream_app.kafka.address import Layout, parse_address
from stream_app.kafka.security import load_security

LOGIN = {"STREAMGRID_KAFKA_SASL_USERNAME": "ana", "STREAMGRID_KAFKA_SASL_PASSWORD": "s3cret"}


def test_an_address_may_list_several_brokers():
    address = parse_address("kafka://[::1]:9093,localhost/my-event.2/")
    assert address.servers == ("[::1]:9093", "localhost:9092")
    assert address.topic("posts") == "my-event.2.posts"


@pytest.mark.parametrize(
    "url",
    [
        "kafka://h:1",
        "kafka:///s3cret",
        "kafka://h:99999/a",
        "http://h/a",
        "kafka://h/a?password=s3cret",
        "kafka://ana:s3cret@h/a",
    ],
)
def test_a_bad_address_is_refused_and_not_repeated(url):
    with pytest.raises(StreamGridError) as caught:
        parse_address(url)
    assert "s3cret" not in str(caught.value)


def test_a_login_turns_tls_on_unless_told_otherwise():
    assert load_security({}).protocol == "PLAINTEXT"
    security = load_security(LOGIN)
    assert security.protocol == "SASL_SSL"
    assert security.tls.check_hostname
    assert "s3cret" not in repr(security)
    assert load_security(LOGIN | {"STREAMGRID_KAFKA_SECURITY_PROTOCOL": "sasl_plaintext"}).tls is None


def test_a_file_as_people_save_it_and_the_environment_wins(tmp_path):
    path = tmp_path / "kafka.properties"
    text = "# cloud\r\nbootstrap.servers=h:1\r\n  sasl.mechanisms = scram-sha-256\r\n"
    text += "sasl.username=bo\r\nsasl.password=a=%b#c\r\n"
    path.write_bytes(text.encode("utf-8-sig"))
    security = load_security({"STREAMGRID_KAFKA_CONFIG": str(path), "STREAMGRID_KAFKA_SASL_USERNAME": "ana"})
    assert (security.mechanism, security.username, security.password) == ("SCRAM-SHA-256", "ana", "a=%b#c")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("sasl.password s3cret", "no properties file"),
        ("password=s3cret", "no known setting"),
        ("sasl.password=s3cret", "needs a login"),
        ("security.protocol=s3cret", "use one of PLAINTEXT"),
        ("ssl.ca.location=missing.pem", "Cannot load the TLS files"),
    ],
)
def test_a_bad_file_is_refused_without_its_secrets(tmp_path, text, complaint):
    (tmp_path / "file").write_text(text)
    with pytest.raises(StreamGridError, match=complaint) as caught:
        load_security({"STREAMGRID_KAFKA_CONFIG": str(tmp_path / "file")})
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("brokers", "copies", "in_sync"), [(1, 1, "1"), (2, 2, "1"), (3, 3, "2"), (9, 3, "2")]
)
def test_replication_suits_the_cluster(brokers, copies, in_sync):
    topic = topics._topic("assigned", Layout(), topics._replication(Layout(), brokers))
    assert (topic["replication_factor"], topic["configs"]["min.insync.replicas"]) == (copies, in_sync)
