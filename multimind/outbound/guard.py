"""Keeps the reading of pages off the site's own network."""

import asyncio
import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.utils.translation import gettext as _

from multimind.errors import OutsideError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """An IPv6 address that only wraps an IPv4 one is judged by that."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if wrapped := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(wrapped)
        return address.is_global and address in _GLOBAL_UNICAST
    return address.is_global and not address.is_multicast


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_kind, address in found))


async def addresses_for(host: str, allowed_hosts: Collection[str]) -> list[str]:
    """Where a host may be reached. The caller connects to these very addresses, since a second look-up may differ."""
    try:
        addresses = await resolve(host)
    except (OSError, UnicodeError):
        raise OutsideError(_("No site has the name %(host)s.") % {"host": host}) from None
    if host not in allowed_hosts and not all(is_public(ip_address(address)) for address in addresses):
        message = _("%(host)s is not a public address. An administrator can allow it in the console.")
        raise OutsideError(message % {"host": host})
    return addresses
