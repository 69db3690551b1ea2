"""A snapshot's facts from pasted text. Nothing of the reader's own machine enters it, and no message is judged."""

import re
from collections.abc import Sequence

import msgspec

from probes.catalog.libraries import entries
from probes.model.cuda_names import CUDA_LIBRARY
from probes.model.facts import Seen
from probes.model.nvidia import Reply
from probes.model.runs import LogFacts, Symptom
from probes.model.snapshot import Snapshot
from probes.text.excerpt import Excerpt
from probes.text.nvidia_facts import nvidia_facts
from probes.text.package_facts import package_facts
from probes.text.system_facts import system_facts

_LISTINGS = (
    r"^/\S{1,300}/NAME[\x20\t]*$",  # find, locate
    r"^[l-]r[w-][^\n]{1,300}[\s/]NAME(?:[\x20\t]*$| ->)",  # ls -l
    r"(?<!\S)NAME[\x20\t]{2,80}lib|\.so[\d.]{0,20}[\x20\t]{2,80}NAME(?!\S)",  # ls, in columns
)
_AMD_CARD = r"Found GPU\d+ [\s\S]{0,40}?(?:Radeon|Vega|AMD)"
_GPU_IN_USE = (
    r"Created (?:TensorFlow )?device \(?/(?:job:\w+/replica:0/task:0/)?device:GPU|Adding visible gpu devices: \d"
)


def facts_in(excerpt: Excerpt, symptoms: Sequence[Symptom]) -> Snapshot:
    facts = nvidia_facts(excerpt)
    facts |= system_facts(excerpt, has_nvidia_driver="driver" in facts)
    facts |= package_facts(excerpt)
    in_use = excerpt.first(_GPU_IN_USE)
    if started := in_use or excerpt.first(r"Is CUDA available: True"):
        facts["cuinit"] = Seen(Reply(outcome="ok", code=0), excerpt.source(started[0]))
    is_amd = excerpt.first(_AMD_CARD) is not None
    if is_amd:  # its line has the form of an NVIDIA card's
        facts.pop("cards", None)
    log = LogFacts(gpu_in_use=in_use is not None, amd_card=is_amd, files_on_disk=_files_on_disk(excerpt, symptoms))
    return Snapshot(symptoms=tuple(map(_with_named_library, symptoms)), log=log, **facts)


def _files_on_disk(excerpt: Excerpt, symptoms: Sequence[Symptom]) -> tuple[str, ...]:
    named = {match[0] for symptom in symptoms if (match := CUDA_LIBRARY.search(symptom.text))}
    on_disk = []
    for name in sorted(named):
        if any(excerpt.first(listing.replace("NAME", re.escape(name))) for listing in _LISTINGS):
            on_disk.append(name)
    return tuple(on_disk)


def _with_named_library(symptom: Symptom) -> Symptom:
    """An installer's refusal is about the library that it names. A pinned release must not be swapped for another."""
    if symptom.finding != "python.unsupported" or symptom.framework or "==" in symptom.text:
        return symptom
    named = [entry.name for entry in entries() if any(name in symptom.text for name in entry.distributions)]
    if len(named) != 1:
        return symptom
    return msgspec.structs.replace(symptom, framework=named[0])
