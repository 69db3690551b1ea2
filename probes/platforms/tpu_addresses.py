"""The TPU addresses that variables name, and whether anything answers there."""

import re
from collections.abc import Mapping
from urllib.parse import SplitResult, urlsplit

import msgspec

from probes.access.dispatch import dispatch
from probes.access.host import Host
from probes.model.kinds import Reason
from probes.model.platforms import TpuAddress

VARIABLES = ("COLAB_TPU_ADDR", "KUBE_GOOGLE_CLOUD_TPU_ENDPOINTS", "TPU_NAME", "XRT_TPU_CONFIG")
DEFAULT_PORT = 8470
CONNECT_SECONDS = 5.0


def parse_addresses(env: Mapping[str, str]) -> tuple[TpuAddress, ...]:
    addresses = []
    for variable in VARIABLES:
        separator = "|" if variable == "XRT_TPU_CONFIG" else ","
        for item in env.get(variable, "").split(separator):
            if item.strip():
                addresses.append(_address(variable, item.strip()))
    return tuple(addresses[:64])


def _invalid(variable: str, problem: Reason) -> TpuAddress:
    return TpuAddress(variable=variable, kind="invalid", problem=problem)


def _address(variable: str, item: str) -> TpuAddress:
    if variable == "XRT_TPU_CONFIG":
        fields = item.split(";")
        if len(fields) != 3 or not fields[1].isdigit():
            return _invalid(variable, Reason.BAD_XRT_FORM)
        if fields[0] == "localservice":
            return TpuAddress(variable=variable, kind="local")
        return _endpoint(variable, fields[2])
    if variable == "TPU_NAME" and item == "local":
        return TpuAddress(variable=variable, kind="local")
    if variable == "TPU_NAME" and re.fullmatch(r"[A-Za-z][\w/-]*", item):
        return TpuAddress(variable=variable, kind="name", host=item)
    return _endpoint(variable, item)


def _endpoint(variable: str, item: str) -> TpuAddress:
    scheme, separator, place = item.rpartition("://")
    if separator and scheme != "grpc":
        return _invalid(variable, Reason.BAD_SCHEME)
    if place.count(":") > 1 and not place.startswith("["):
        return _invalid(variable, Reason.SEVERAL_COLONS)
    try:
        parts = urlsplit(f"//{place}")
    except ValueError:
        return _invalid(variable, Reason.BAD_IPV6)
    port = _port(parts, place)
    if not port:
        return _invalid(variable, Reason.BAD_PORT)
    has_more = parts.netloc != place.rstrip("/") or "@" in place  # a path, or a user
    if has_more or not _is_host(parts.hostname or ""):
        return _invalid(variable, Reason.BAD_HOST)
    return TpuAddress(variable=variable, kind="endpoint", host=parts.hostname, port=port)


def _port(parts: SplitResult, place: str) -> int | None:
    try:
        port = parts.port
    except ValueError:
        return None
    if port is None and not place.endswith(":"):
        return DEFAULT_PORT
    return port


def _is_host(name: str) -> bool:
    if re.fullmatch(r"[\d.]+", name):
        return name.count(".") == 3 and all(part and int(part[:4]) < 256 for part in name.split("."))
    return re.fullmatch(r"[\w.:%-]+", name) is not None


def contacted(host: Host, address: TpuAddress) -> TpuAddress:
    if address.kind != "endpoint":
        return address
    # In a child, because name look-up has no deadline of its own.
    wait = min(CONNECT_SECONDS, host.deadline(CONNECT_SECONDS))
    transcript = dispatch(
        host, "connect", seconds=2 * wait, name=address.host, port=address.port, wait=wait
    ).transcript()
    if transcript.ended.how == "interrupted":
        return address
    if transcript.last("connected"):
        return msgspec.structs.replace(address, reachable=True)
    if refused := transcript.last("refused"):
        refusal = refused["error"]
    elif transcript.last("metadata-address"):
        refusal = Reason.METADATA_ADDRESS
    else:
        refusal = Reason.CONNECTION_TIMED_OUT
    return msgspec.structs.replace(address, reachable=False, refusal=refusal)
