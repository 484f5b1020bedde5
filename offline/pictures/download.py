"""Fetching a picture by its address. The address comes from a stranger's post, and is not trusted."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import aiohttp

from offline.pictures import limits
from offline.pictures.limits import Unusable
from offline.pictures.throttle import PutOff, Throttle

_HEADERS = {"User-Agent": "StreamGrid", "Accept": "image/*", "Accept-Encoding": "identity"}
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons call most of it global


def is_public(host: str) -> bool:
    """Tell whether an IP address belongs to the internet at large, looking inside those that wrap another.

    >>> is_public("8.8.8.8"), is_public("10.0.0.1"), is_public("::ffff:127.0.0.1")
    (True, False, False)
    """
    address = ip_address(host)
    if isinstance(address, IPv6Address):
        inner = (
            IPv4Address(address.packed[-4:])
            if address in _NAT64
            else address.ipv4_mapped or address.sixtofour
        )
        return is_public(str(inner)) if inner else address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def download(address: str, throttle: Throttle, *, allow_private: bool) -> bytes:
    """Return what the address serves, or raise Unusable. Call it in a thread that runs no event loop."""
    refused: list[str] = []

    def guarded_socket(target: aiohttp.AddrInfoType) -> socket.socket:
        # Every connection starts here, after redirects and name resolution, with the address it will use.
        family, kind, protocol, _, (host, *_) = target
        if not allow_private and not is_public(str(host)):
            refused.append(str(host))
            raise PermissionError
        return socket.socket(family, kind, protocol)

    try:
        return throttle.fetch(urlsplit(address).netloc, lambda: asyncio.run(_get(address, guarded_socket)))
    except TimeoutError:
        raise Unusable("too slow to download") from None
    except (aiohttp.ClientError, OSError, ValueError):
        reason = "at a private address, which needs --allow-private" if refused else "not downloadable"
        raise Unusable(reason) from None


async def _get(address: str, make_socket: aiohttp.SocketFactoryType) -> bytes:
    connector = aiohttp.TCPConnector(socket_factory=make_socket)
    async with (
        asyncio.timeout(limits.DOWNLOAD_SECONDS),
        aiohttp.ClientSession(connector=connector, headers=_HEADERS, auto_decompress=False) as session,
        session.get(address, max_redirects=limits.MAX_REDIRECTS + 1) as response,
    ):
        if response.status in (429, 503):
            raise PutOff(response.headers.get("Retry-After", ""))
        response.raise_for_status()
        content = bytearray()
        async for chunk in response.content.iter_any():
            content += chunk
            if max(len(content), response.content_length or 0) > limits.MAX_BYTES:
                raise Unusable(limits.TOO_LARGE)
        return bytes(content)
