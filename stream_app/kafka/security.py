"""TLS and SASL settings, from a properties file and the environment, under librdkafka's names."""

import configparser
import os
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from offline.base.errors import StreamGridError
from stream_app.kafka import tokens

PREFIX = "STREAMGRID_KAFKA_"
PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")
SETTINGS = (
    *("security.protocol", "sasl.mechanism", "sasl.username", "sasl.password"),
    *("ssl.ca.location", "ssl.certificate.location", "ssl.key.location", "ssl.key.password"),
    *tokens.SETTINGS,
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Security:
    protocol: str = "PLAINTEXT"
    tls: ssl.SSLContext | None = None
    mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    bearer: tokens.Tokens | None = None

    def client_options(self, *, aiokafka: bool = False) -> dict[str, Any]:
        """Return the keyword arguments for kafka-python's clients, or for aiokafka's."""
        options = {"security_protocol": self.protocol, "ssl_context": self.tls}
        if self.bearer:
            provider = self.bearer.awaitable() if aiokafka else self.bearer
            return options | {"sasl_mechanism": self.mechanism, "sasl_oauth_token_provider": provider}
        if not self.username:
            return options
        login = {"sasl_plain_username": self.username, "sasl_plain_password": self.password}
        return options | login | {"sasl_mechanism": self.mechanism}


def load_security(environment: Mapping[str, str] = os.environ) -> Security:
    """Read the file that STREAMGRID_KAFKA_CONFIG names, and let single variables override it.

    Without a protocol, any other setting turns TLS on, so a password never travels in the clear unasked.
    """
    path = environment.get(f"{PREFIX}CONFIG")
    given = _read_file(Path(path).expanduser()) if path else {}
    for name in SETTINGS:
        if value := environment.get(PREFIX + name.upper().replace(".", "_")):
            given[name] = value
    login = any(name.startswith("sasl.") for name in given)
    implied = "SASL_SSL" if login else "SSL" if given else "PLAINTEXT"
    protocol = _one_of(PROTOCOLS, given, "security.protocol", implied)
    tls = _tls_context(given) if protocol.endswith("SSL") else None
    if not protocol.startswith("SASL"):
        return Security(protocol=protocol, tls=tls)
    mechanism = _one_of(
        MECHANISMS, given, "sasl.mechanism", "OAUTHBEARER" if given.keys() & tokens.SETTINGS else "PLAIN"
    )
    if mechanism == "OAUTHBEARER":
        return Security(protocol=protocol, tls=tls, mechanism=mechanism, bearer=tokens.Tokens(given))
    username, password = given.get("sasl.username"), given.get("sasl.password")
    if not username or not password:
        raise StreamGridError(
            f"{protocol} needs a login; set {PREFIX}SASL_USERNAME and {PREFIX}SASL_PASSWORD."
        )
    return Security(protocol=protocol, tls=tls, mechanism=mechanism, username=username, password=password)


def tls_fault(security: Security, server: str) -> str | None:
    """Shake hands with a broker, and return why that fails. Kafka's clients report only a timeout."""
    host, _, port = server.rpartition(":")
    try:
        with socket.create_connection((host := host.strip("[]"), int(port)), timeout=3) as plain:
            if security.tls:
                with security.tls.wrap_socket(plain, server_hostname=host) as secure:
                    secure.settimeout(0.5)
                    secure.recv(1)  # under TLS 1.3, a client's certificate is refused only now
    except ssl.SSLCertVerificationError as error:
        return f"its certificate is not accepted ({error.verify_message}); correct that, or ssl.ca.location"
    except ssl.SSLError as error:
        return f"TLS failed ({error.reason}); check ssl.certificate.location, and that the port speaks TLS"
    except OSError:
        return None
    return None


def _read_file(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, delimiters=("=",), strict=False)
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        parser.read_file(["[kafka]", *map(str.strip, lines)])
    except OSError as error:
        raise StreamGridError(f"Cannot read {path} ({error.strerror}); correct {PREFIX}CONFIG.") from None
    except (configparser.Error, UnicodeError):  # their messages quote the line, which may be a secret
        raise StreamGridError(
            f"{path} is no properties file; write name=value on each line, in UTF-8."
        ) from None
    found = dict(parser["kafka"])
    if mechanism := found.get("sasl.mechanisms"):  # librdkafka's other spelling
        found.setdefault("sasl.mechanism", mechanism)
    settings = {name: found[name] for name in SETTINGS if found.get(name)}
    if not settings:
        raise StreamGridError(f"{path} holds no known setting; use {', '.join(SETTINGS)}.")
    return settings


def _one_of(choices: tuple[str, ...], given: Mapping[str, str], name: str, default: str) -> str:
    value = given.get(name, default).upper()
    if value not in choices:
        raise StreamGridError(f"The Kafka setting {name} is not valid; use one of {', '.join(choices)}.")
    return value


def _tls_context(given: Mapping[str, str]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=given.get("ssl.ca.location"))
        if certificate := given.get("ssl.certificate.location"):
            context.load_cert_chain(
                certificate, given.get("ssl.key.location"), given.get("ssl.key.password", "")
            )
    except OSError as error:
        raise StreamGridError(
            f"Cannot load the TLS files for Kafka ({error.strerror}); check that ssl.ca.location, "
            "ssl.certificate.location and ssl.key.location name PEM files, and the key's password."
        ) from None
    return context
