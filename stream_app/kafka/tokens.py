"""OAUTHBEARER tokens: from an OAuth server by client credentials, or from a file that is kept fresh."""

import asyncio
import base64
import json
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kafka.net.sasl.oauth import AbstractTokenProvider

from offline.base.errors import StreamGridError

SETTINGS = tuple(
    f"sasl.oauthbearer.{name}"
    for name in ("token.endpoint.url", "client.id", "client.secret", "scope", "extensions", "token.location")
)
_USED_SHARE = 0.8
"""Of a token's life, before the next is fetched."""


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """kafka-python's provider. It is asked at each login, from several threads."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._url, self._client, self._secret, self._scope, extensions, self._path = map(given.get, SETTINGS)
        if not (self._path or (self._url and self._client and self._secret)):
            raise StreamGridError(f"OAUTHBEARER needs {', '.join(SETTINGS[:3])}; or else {SETTINGS[-1]}.")
        endpoint = urllib.parse.urlsplit(self._url or "https://unused")
        is_local = endpoint.scheme == "http" and endpoint.hostname in ("127.0.0.1", "::1", "localhost")
        if endpoint.scheme != "https" and not is_local:
            raise StreamGridError(f"{SETTINGS[0]} would get the secret in the clear; give an https address.")
        pairs = (pair.partition("=") for pair in (extensions or "").split(",") if pair.strip())
        self._extensions = {name.strip(): value.strip() for name, _, value in pairs}
        self._token, self._fresh_until = "", 0.0
        self._turn = threading.Lock()

    def token(self) -> str:
        try:
            if self._path:
                return Path(self._path).expanduser().read_text(encoding="utf-8-sig").strip()
            with self._turn:
                if time.monotonic() >= self._fresh_until:
                    self._token, seconds = self._fetch()
                    self._fresh_until = time.monotonic() + _USED_SHARE * seconds
                return self._token
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = error if isinstance(error, OSError) else "it gave no token"
            raise StreamGridError(
                f"Cannot get a token for Kafka ({cause}); check the settings under sasl.oauthbearer."
            ) from None

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def awaitable(self) -> Any:
        """Return the same as aiokafka's provider."""
        from aiokafka.abc import AbstractTokenProvider as Awaitable

        tokens = self

        class Provider(Awaitable):  # type: ignore[misc]
            async def token(self) -> str:
                return await asyncio.to_thread(tokens.token)

            def extensions(self) -> dict[str, str]:
                return tokens.extensions()

        return Provider()

    def _fetch(self) -> tuple[str, float]:
        form = {"grant_type": "client_credentials"} | ({"scope": self._scope} if self._scope else {})
        login = ":".join(urllib.parse.quote_plus(part or "") for part in (self._client, self._secret))
        request = urllib.request.Request(self._url or "", urllib.parse.urlencode(form).encode())
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
        with urllib.request.urlopen(request, timeout=10) as response:
            answer = json.load(response)
        return str(answer["access_token"]), float(answer.get("expires_in", 60))
