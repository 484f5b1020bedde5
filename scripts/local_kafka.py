#!/usr/bin/env python3
"""Run a real single-node Apache Kafka on loopback, from its Maven artefacts.

Prints `ready` once it takes clients, and stops on SIGTERM or Ctrl-C. It needs Java 17 or later, and
Maven for the first run. Tests and scripts use `LocalKafka` directly.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

VERSION = "4.2.0"
CLUSTER_ID = "c3RyZWFtZ3JpZC1sb2NhbA"
START_TIMEOUT_S = 180

POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>"""

ONE_NODE = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "auto.create.topics.enable": "false",
}


class KafkaUnavailable(Exception):
    """Why the broker cannot run, in one sentence."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def jars_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "streamgrid" / f"kafka-{VERSION}"


def missing_tools() -> str | None:
    """Say what to install, or return None if nothing is missing."""
    java = shutil.which("java") and subprocess.run(["java", "-version"], capture_output=True).returncode == 0
    if java and (jars_folder().is_dir() or shutil.which("mvn")):
        return None
    return (
        "A local Kafka needs Java 17 or later and Maven; install them with "
        "`apt install default-jre-headless maven` or `brew install openjdk maven`."
    )


def fetch_jars() -> Path:
    """Return the folder of Kafka's jars, which appears whole or not at all."""
    jars = jars_folder()
    if jars.is_dir():
        return jars
    print(f"Fetching Apache Kafka {VERSION} with Maven into {jars}.", file=sys.stderr)
    jars.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jars.parent) as work:
        Path(work, "pom.xml").write_text(POM)
        maven = subprocess.run(
            ["mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=jars"],
            cwd=work,
            stdout=sys.__stderr__,
        )
        if maven.returncode:
            raise KafkaUnavailable("Maven could not fetch Kafka; check the network and run this again.")
        if not jars.is_dir():
            Path(work, "jars").rename(jars)
    return jars


class LocalKafka:
    """A broker whose data lies in `folder`. It can be stopped and started again on the same port.

    `listeners` maps further security protocols, such as SASL_SSL, to their ports. In a cluster, `controllers`
    has the controller port of each node, and `node` says which this is.
    """

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        *,
        listeners: Mapping[str, int] = {},
        properties: Mapping[str, str] = {},
        controllers: Sequence[int] = (),
        node: int = 0,
    ) -> None:
        self.folder = folder.resolve()
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.log = self.folder / "kafka.log"
        self._ports = {"PLAINTEXT": self.port, **listeners}
        self._properties = properties
        self._controllers, self._node = controllers, node
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Return once the broker takes clients."""
        if advice := missing_tools():
            raise KafkaUnavailable(advice)
        try:
            socket.create_server(("127.0.0.1", self.port)).close()
        except (OSError, OverflowError):
            raise KafkaUnavailable(f"Port {self.port} is not free; choose another with --port.") from None
        java = ["java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{fetch_jars()}/*"]
        settings = str(self._write_settings())
        with self.log.open("wb") as log:
            if not (self.folder / "data" / "meta.properties").exists():
                tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={CLUSTER_ID}", "-c", settings]
                subprocess.run([*java, *tool], cwd=self.folder, stdout=log, stderr=log)
            broker = [*java, "kafka.Kafka", settings]
            self._process = subprocess.Popen(broker, cwd=self.folder, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_TIMEOUT_S
            while b"Kafka Server started" not in self.log.read_bytes():
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise KafkaUnavailable(f"Kafka did not start (it needs Java 17); see {self.log}.")
                time.sleep(0.1)
        except BaseException:
            self.stop(signal.SIGKILL)
            raise

    def wait(self) -> None:
        if self._process:
            self._process.wait()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if self._process:
            self._process.send_signal(how)
            try:
                self._process.wait(30)
            except subprocess.TimeoutExpired:
                self.stop(signal.SIGKILL)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _write_settings(self) -> Path:
        controllers = [f"127.0.0.1:{port}" for port in self._controllers or [free_port()]]
        listeners = ",".join(f"{protocol}://127.0.0.1:{port}" for protocol, port in self._ports.items())
        settings = {
            **ONE_NODE,
            "controller.quorum.voters": ",".join(f"{node}@{at}" for node, at in enumerate(controllers, 1)),
            "node.id": str(self._node + 1),
            "listeners": f"{listeners},CONTROLLER://{controllers[self._node]}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": ",".join(
                ["CONTROLLER:PLAINTEXT", *(f"{p}:{p}" for p in self._ports)]
            ),
            "log.dirs": "data",
            **self._properties,
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / "server.properties"
        path.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092, help="the port on 127.0.0.1 (default: 9092)")
    parser.add_argument("--data-dir", type=Path, required=True, help="where the topics and the log are kept")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with LocalKafka(arguments.data_dir, arguments.port) as kafka:
            print("ready", flush=True)
            kafka.wait()
            sys.exit(f"Kafka stopped by itself; see {kafka.log}.")
    except KeyboardInterrupt:
        pass
    except (KafkaUnavailable, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
