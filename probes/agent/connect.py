"""Opens one TCP connection and closes it. This is the only network use in a diagnosis."""

import ipaddress
import socket

from .channel import announce

_METADATA_NAMES = ("metadata", "metadata.google.internal", "metadata.goog")
_METADATA_NETWORKS = ("169.254.0.0/16", "fe80::/10", "fd00:ec2::/32", "fd20:ce::/32", "100.100.100.200/32")


def run(name: str, port: int, wait: float) -> None:
    try:
        hosts = [name] if is_metadata(name) else [str(found[4][0]) for found in socket.getaddrinfo(name, port)]
        if any(map(is_metadata, hosts)):
            announce("metadata-address")
            return
        # IPv4 first: a name such as localhost often lists an IPv6 address on which nothing listens.
        socket.create_connection((min(hosts, key=lambda host: ":" in host), port), wait).close()
    except (OSError, UnicodeError) as error:
        announce("refused", error=str(getattr(error, "strerror", None) or error))
    else:
        announce("connected")


def is_metadata(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.partition("%")[0])
    except ValueError:
        return host.lower().rstrip(".") in _METADATA_NAMES
    address = getattr(address, "ipv4_mapped", None) or address
    return any(address in ipaddress.ip_network(network) for network in _METADATA_NETWORKS)
