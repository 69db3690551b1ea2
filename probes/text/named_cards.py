"""Cards as people write them: rtx2080ti, a 3090, quadro M1200, Radeon RX 580, a Jetson."""

import re
from collections.abc import Iterator

import msgspec

from probes.model.logs import OtherCard
from probes.model.nvidia import Card
from probes.nvidia import chips
from probes.nvidia.jetson import jetson_named
from probes.platforms.amd_cards import target_of
from probes.text.prose import pattern

MOST_CARDS = 4
JETSON_WORDS = r"\b(?:jetson\w{0,6}|jetpack|l4t|agx|orin|xavier[ -]nx)\b"  # Xavier alone is a way to set weights
_MOST_TRIED = 40
_ENDINGS = r"(?: ?(?:ti|super|ada|mx|m)\b){0,2}"
_WITH_SERIES = pattern(
    r"\b(?:(?:geforce[ -]?)?(?:[rg]tx|gts?|mx)|quadro|tesla|geforce|nvs|fx|grid)[ _-]?(?:(?:pro|rtx|fx|nvs) ?)?"
    rf"[akmptv]?\d{{1,4}}(?!\d)[a-z]{{0,5}}{_ENDINGS}|\btitan[ _-]?(?:rtx|xp|black|[xvz])\b"
)
_DATA_CENTRE = pattern(
    r"(?<![\w/\\.=#-])(?:k[248]0|m[46]0|p40|p100|v100|t4|a10g?|a[34]0|a[18]00|a[2456]000|h[128]00|h20|l[24]0|l40s|l4|b200"
    r"|gb10)"
    r"(?:s|-\w+)?(?![\w/\\=]|\.\w)"
)
_NUMBER = (
    r"(?P<model>(?:[2-5]0[5-9]0|10[5-8]0|16[356]0|[79][2-8]0(?=\x20?(?:ti|mx?)\b))(?: ?(?:ti|super|mx|m)\b|[sd]\b)?)"
)
_BARE = pattern(
    rf"(?:(?<![\w/\\.=#(\[*])|(?<=gpu \()|(?<=card \())(?<![^-]-)(?<!line )(?<!port )(?<!\d[:,])"
    rf"(?:(?<!\d, )|(?=\d{{4}} ?(?:ti|super|laptop|gpu)\b)){_NUMBER}(?![\w/\\%:\]*]|[.,] ?\d)"
)
_SAYS_CARD = pattern(r"gpu|card|nvidia|cuda|laptop|vram|\dg\b|ti\b|mx?\b|super|显卡|顯卡|顯示卡|显存|[双雙张張块]|\+")
_SAYS_AMD = pattern(r"(?:radeon|amd|\brx) $")
_GENERATION = pattern(
    r"(?<![\w.])(?:[rg]tx ?)?(?P<number>[1-5]0)(?:xx|00[ -]series|[ -]series|系)|\b(?P<architecture>blackwell"
    r"|pascal(?= (?:gpu|card)))"
)
_IN_USE = re.compile(r"device: \d, (?:GPU Compute|CUDA) Capability: (\d{1,2}\.\d)")  # PaddlePaddle
_OWN_CAPABILITY = pattern(
    r"\bmy [^\n.]{0,40}?\b(?:with|has|of)(?: an?)? (?:cuda )?compute capability(?: of)? (\d{1,2}\.\d)(?!\+| or )"
)
_CHIP = re.compile(r"\b(G[FKMP]\d{3})[A-Z]{0,3} [\[(]")
_ARCHITECTURES = {"blackwell": "50", "pascal": "10"}
_JETSON = pattern(rf"{JETSON_WORDS}[^\n]{{0,30}}")
_AMD = pattern(
    r"\b(?:(?:radeon(?:\(tm\))? )?(?:rx ?(?:vega ?)?\d{2,4}|vega ?\d{1,2})|radeon(?:\(tm\))? (?:pro |hd "
    r"|r[579] )?(?:w?\d{3,4}|vii)"
    r"|(?:instinct )?mi[123]\d[05]x?|[5679]\d[05]0(?= ?(?:xtx?|gre)\b)|9070)(?: ?(?:xtx|xt|gre|m|s))?\b"
    r"|\bamd (?:radeon|gpu|card|graphics card|video card)|\bradeon\b|(?:\ba|amd ?显?)卡"
)
_INTEL = pattern(
    r"\b(?:intel(?:\(r\))? )?arc(?:\(tm\))? ?(?:pro )?[ab]\d{2,3}m?\b|\bintel(?:\(r\))? arc\b"
    r"|\b[ab][357][578]0\b(?= ?(?:gpu|显卡))"
)
_INTELS_SOFTWARE = pattern(r"\bipex\b|intel.extension.for|\+xpu\b")
# The target that an error is about comes before those that a build lists.
_TARGET = pattern(
    r"(?:gpu arch ?:|amdgpu version ?:|with amdgpu isa|\bname:|\barch:|gcnarchname=')\s{0,30}(gfx ?[0-9a-f]{3,4})\b"
)


def nvidia_cards_named(everything: str, prose: str) -> tuple[Card, ...]:
    """A bare number or a short name counts only in `prose`."""
    if jetson := _jetson(everything):
        return (jetson,)
    found: dict[str, Card] = {}
    for _count, name in zip(range(_MOST_TRIED), dict.fromkeys(_names(everything, prose)), strict=False):
        if card := _card(name):
            found.setdefault(card.capability or card.name, card)
    cards = tuple(found.values())[:MOST_CARDS] or _of_a_generation(prose)
    if capability := _stated_capability(everything, prose):
        return (_of_capability(cards, capability),)
    return cards


def _stated_capability(everything: str, prose: str) -> str | None:
    if stated := _IN_USE.search(everything) or _OWN_CAPABILITY.search(prose):
        return stated[1]
    chip = _CHIP.search(everything)
    return chips.capability_of(chip[1]) if chip else None


def _of_capability(named: tuple[Card, ...], capability: str) -> Card:
    """It decides among several cards, and among the chips of one name."""
    names = [card.name for card in named if card.capability in (capability, None)]
    name = names[0] if names else "NVIDIA GPU"
    return Card(name=name, capability=capability, last_branch=chips.last_branch_of(capability))


def _of_a_generation(prose: str) -> tuple[Card, ...]:
    match = _GENERATION.search(prose)
    if not match:
        return ()
    number = match["number"] or _ARCHITECTURES[match["architecture"].lower()]
    example = chips.by_name(f"{number}60")
    return (msgspec.structs.replace(example, name=f"GeForce {number} series"),)


def _names(everything: str, prose: str) -> Iterator[str]:
    for match in _WITH_SERIES.finditer(everything):
        yield match[0]
    for match in _DATA_CENTRE.finditer(prose):
        yield match[0].partition("-")[0]
    for match in _BARE.finditer(prose):
        around = prose[max(0, match.start() - 30) : match.end() + 20]
        # 1080 is more often the height of a picture; the other numbers are little else.
        is_amds = _SAYS_AMD.search(prose, max(0, match.start() - 12), match.start())
        if not is_amds and (_SAYS_CARD.search(around) or match["model"][0] in "345"):
            yield match["model"]


def _card(name: str) -> Card | None:
    """People add words of their own, and take GTX for RTX."""
    model = re.search(r"\d+", name)
    shorter = [name[: model.end()], name[model.start() :], model[0]] if model and len(model[0]) > 3 else []
    for spelling in (name, *shorter, re.sub(r"(?<=\d)\D+$", "", name)):
        if variants := chips.variants(spelling):
            known = chips.by_name(spelling)
            return Card(name=_shortest_name(variants), capability=known.capability, last_branch=known.last_branch)
    return None


def _shortest_name(variants: list[Card]) -> str:
    return min((card.name for card in variants), key=len)


def _jetson(text: str) -> Card | None:
    mentions = " ".join(match[0] for match in _JETSON.finditer(text))
    if not mentions:
        return None
    return jetson_named(re.sub(r"[\W_]", " ", mentions)) or Card(name="Jetson")


def other_card_named(text: str) -> OtherCard | None:
    stated = _TARGET.search(text)
    targets = set(re.findall(r"\bgfx[0-9a-f]{3,4}\b", text))
    target = stated[1].replace(" ", "") if stated else None
    if not target and len(targets) == 1:
        target = targets.pop()
    names = [match[0] for match in _AMD.finditer(text)][:_MOST_TRIED]
    for name in names:
        if by_name := target_of(name):
            return OtherCard(maker="amd", name=name, target=target or by_name)
    if arc := _INTEL.search(text) or _INTELS_SOFTWARE.search(text):
        return OtherCard(maker="intel", name=arc[0])
    if names or target:
        return OtherCard(maker="amd", name=names[0] if names else "AMD GPU", target=target)
    return None
