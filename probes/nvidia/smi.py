"""nvidia-smi's output in all its shapes, live or pasted: table, -q, XML, CSV and -L."""

import html
import re

import msgspec

from probes.machine.pci import normal_address
from probes.model.health import Health
from probes.model.nvidia import Card, Driver
from probes.nvidia.smi_health import health_in, link_in

_VERSION = r"(\d{3}\.\d{1,3}(?:\.\d{1,3})?)"
_DRIVER = re.compile(rf"(?:\b(?:Driver|KMD)\s+[Vv]ersion\s*:\s*|<(?:driver|kmd)_version>){_VERSION}")
_CUDA = re.compile(r"(?:\bCUDA\s+(?:UMD\s+)?[Vv]ersion\s*:\s*|<cuda(?:_umd)?_version>)(\d{1,2}\.\d)")
_BUS = r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d"
_TABLE_ROW = re.compile(
    rf"\|\s+\d{{1,2}}\s+([A-Za-z][^|]{{2,40}}?)\s+(?:On|Off|WDDM|TCC|MCDM)\s*\|\s*({_BUS})"
    r"(?:\s+(?:On|Off)\s*\|\s*(\d{1,12})\s*\|)?"
    r"(?:(?:(?!MiB).){0,240}?(\d{1,7})MiB\s*/\s*(\d{1,7})MiB)?",
    re.DOTALL,
)
_TABLE_FIELDS = ("name", "address", "uncorrected", "used", "total")
_SECTIONS = r"Product|E[Cc][Cc]\s|Performance|Temperature|Retired|Remapped|Clocks"  # -d shows only some
_HEALTH_SECTION = r"(?:ECC\s+Errors\s+Volatile|Remapped\s+Rows\s+Corr|Clocks\s+(?:Throttle|Event)\s+Reasons\s+Idle)"
_LONGEST_BLOCK = 60000
_LISTED = re.compile(r"GPU\s+\d{1,2}:\s+([^\n(]{3,60}?)\s+\(UUID:\s+(GPU-[0-9a-f-]{8,36})")
# Read with patterns rather than an XML parser: pasted XML is cut short and wrapped, and entities stay unexpanded.
_XML_FIELDS = {
    "name": r"<product_name>([^<]{1,80})<",
    "uuid": r"<uuid>([^<]{1,60})<",
    "device": r"<pci_device_id>(?:0x)?(\w{4})10DE<",
    "total": r"<total>(\d{1,7})\s+MiB",
    "used": r"<used>(\d{1,7})\s+MiB",
    "mig": r"<current_mig>(Enabled)",
}
_QUERY_FIELDS = {
    "name": r"Product\s+Name\s*:\s*([^\n]{1,80})",
    "uuid": r"GPU\s+UUID\s*:\s*(\S{1,60})",
    "device": r"Device\s+Id\s*:\s*0x(\w{4})10DE",
    "total": r"FB\s+Memory\s+Usage\s+Total\s*:\s*(\d{1,7})\s+MiB",
    "used": r"FB\s+Memory\s+Usage.{0,300}?Used\s*:\s*(\d{1,7})\s+MiB",
    "mig": r"MIG\s+Mode\s+Current\s*:\s*(Enabled)",
}
_WIDE = 50  # columns; a query of every field is longer than the lines that are kept
_CSV_FIELDS = {
    "name": "name",
    "gpu_name": "name",
    "uuid": "uuid",
    "pci.bus_id": "address",
    "pci.device_id": "device",
    "memory.total": "total",
    "memory.used": "used",
    "compute_cap": "capability",
    "driver_version": "driver",
    "ecc.errors.uncorrected.volatile.total": "uncorrected",
}


class SmiOutput(msgspec.Struct, frozen=True, kw_only=True):
    driver: Driver | None
    cards: tuple[Card, ...]


def parse_smi(text: str) -> SmiOutput:
    rows = _csv_rows(text)
    records = (
        _blocks(text, rf'<gpu\s+id="({_BUS})"', _XML_FIELDS)
        or _blocks(text, rf"\bGPU\s+({_BUS})\s+(?={_SECTIONS})", _QUERY_FIELDS)
        or rows
        or [dict(zip(_TABLE_FIELDS, row, strict=True)) for row in _TABLE_ROW.findall(text)]
        or [{"name": name, "uuid": uuid} for name, uuid in _LISTED.findall(text)]
    )
    if not records and (section := re.search(_HEALTH_SECTION, text)):  # pasted without its heading
        records = [{"block": text[section.start() :][:_LONGEST_BLOCK]}]
    cards = [_card(record) for record in records[:64]]
    named = [card for card, record in zip(cards, records, strict=False) if record.get("name") or card.health]
    return SmiOutput(driver=_driver(text, rows), cards=tuple(named))


def _driver(text: str, rows: list[dict[str, str]]) -> Driver | None:
    if stated := _DRIVER.search(text):
        # Other programs print "CUDA Version" too; only the one beside the driver's is its ceiling.
        ceiling = _CUDA.search(text, stated.end(), stated.end() + 300)
        return Driver(version=stated[1], cuda_ceiling=ceiling[1] if ceiling else None)
    for row in rows:
        if re.fullmatch(_VERSION, row.get("driver", "")):
            return Driver(version=row["driver"])
    return None


def _blocks(text: str, opening: str, fields: dict[str, str]) -> list[dict[str, str]]:
    parts = re.split(opening, text, maxsplit=64)
    records = []
    for address, block in zip(parts[1::2], parts[2::2], strict=True):
        own = re.sub(r"<mig_devices>.*?</mig_devices>", "", block[:_LONGEST_BLOCK], count=1, flags=re.DOTALL)
        matches = {key: re.search(pattern, own, re.DOTALL) for key, pattern in fields.items()}
        instances = str(len(re.findall(r"<mig_device>|MIG\s+Device\s+Index", block)))
        record = {key: match[1] for key, match in matches.items() if match}
        records.append(record | {"address": address, "instances": instances, "block": own})
    return records


def _csv_rows(text: str) -> list[dict[str, str]]:
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if ", " not in line or "name" not in line:
            continue
        keys = [_CSV_FIELDS.get(cell.split(" [")[0].strip(), "") for cell in line.split(", ")]
        if "name" in keys and len(set(keys) - {""}) > 1:
            table = (row.strip().split(", ") for row in lines[number + 1 : number + 65])
            return [
                dict(zip(keys, cells, strict=False))
                for cells in table
                if (len(cells) == len(keys) or min(len(cells), len(keys)) > _WIDE) and "name" not in cells
            ]
    return []


def _card(record: dict[str, str]) -> Card:
    def matching(key: str, pattern: str) -> str | None:
        match = re.match(pattern, record.get(key, ""))
        return match[1] if match else None

    total = matching("total", r"(\d{1,7})")
    used = matching("used", r"(\d{1,7})")
    address = matching("address", f"({_BUS})")
    device = matching("device", r"(?:0x)?([0-9A-Fa-f]{4})")
    uncorrected = matching("uncorrected", r"(\d{1,12})")
    health = Health(uncorrected_errors=int(uncorrected)) if uncorrected else health_in(record.get("block", ""))
    return Card(
        name=" ".join(html.unescape(record.get("name") or "NVIDIA GPU").split()),
        device=device and device.lower(),
        capability=matching("capability", r"([0-9]{1,2}\.[0-9])$"),
        address=address and normal_address(address),
        uuid=matching("uuid", r"(GPU-\S+)"),
        memory_mib=int(total) if total else None,
        used_mib=int(used) if used else None,
        answers=True,
        mig_instances=int(record["instances"]) if "mig" in record else None,
        link=link_in(record.get("block", "")),
        health=health,
    )
