"""A snapshot's facts from pasted text. Nothing of the reader's own machine enters it, and no message is judged."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from probes.catalog.libraries import entries
from probes.model import quotes
from probes.model.cuda_names import CUDA_LIBRARY
from probes.model.facts import Seen
from probes.model.kinds import Place
from probes.model.logs import Complaint, LogFacts
from probes.model.nvidia import Driver, Reply
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot
from probes.text import complaints, named_versions
from probes.text.english_excerpt import EnglishExcerpt
from probes.text.excerpt import Excerpt
from probes.text.fatal_lines import fatal_line, unknown_warning
from probes.text.install_logs import failed_build_in, refusal_in, unreachable_index_in
from probes.text.named_cards import nvidia_cards_named, other_card_named
from probes.text.nvidia_facts import nvidia_facts
from probes.text.other_machines import without_other_machines
from probes.text.package_facts import package_facts
from probes.text.paraphrases import paraphrase_in
from probes.text.prose import Line, as_text, outer_lines, prose_in
from probes.text.subject import library_in
from probes.text.system_facts import system_facts

_LISTINGS = (
    r"^/\S{1,300}/NAME[\x20\t]*$",  # find, locate
    r"^[l-]r[w-][^\n]{1,300}[\s/]NAME(?:[\x20\t]*$| ->)",  # ls -l
    r"(?<!\S)NAME[\x20\t]{2,80}lib|\.so[\d.]{0,20}[\x20\t]{2,80}NAME(?!\S)",  # ls, in columns
    r"^\s*NAME \(libc6[^\n]{0,40}=",  # ldconfig -p
)
_AMD_CARD = r"Found GPU\d+ [\s\S]{0,40}?(?:Radeon|Vega|AMD)"
_GPU_IN_USE = (
    r"Created (?:TensorFlow )?device \(?/(?:job:\w+/replica:0/task:0/)?device:GPU|Adding visible gpu devices: \d"
    r"|Opening device .(?:metal|opencl)_|no supported kernel for GPU devices|Force fallback to CPU execution for node"
    r"|StreamExecutor device \(\d+\): (?!Host|<undef)|Device: cuda:\d|torch-\S+ CUDA:\d"
    r"|GPU available: True \(cuda\), used: True"
)
_PYTHON_IN_A_PATH = r"(?:/python|[Pp]ython )(3\.\d{1,2})(?:/(?:site|dist)-packages|$)"
_CUDA_STARTS = (
    r"Is CUDA available: True|CUDA version installed and working"
    r"|cuda\.is_available\(\)\)?`?(?: (?:returns|is|gives|prints))?[\s:=`]{1,8}True"
)


def facts_in(written: Excerpt, symptoms: Sequence[Symptom]) -> Snapshot:
    excerpt = EnglishExcerpt(written)
    lines = outer_lines(excerpt)
    prose = prose_in(lines, _line_numbers(symptoms))
    outer_text, prose_text = as_text(lines), as_text(prose)

    facts = nvidia_facts(excerpt)
    facts |= system_facts(excerpt, prose_text, has_nvidia_driver="driver" in facts)
    is_amd = excerpt.first(_AMD_CARD) is not None
    if is_amd:  # its line has the form of an NVIDIA card's
        facts.pop("cards", None)
    own_text = without_other_machines(outer_text)
    stated = _stated_hardware(facts, own_text, without_other_machines(prose_text))
    packages, stated_packages = package_facts(excerpt, outer_text)
    facts |= stated | packages
    in_use = excerpt.first(_GPU_IN_USE)
    if started := in_use or excerpt.first(_CUDA_STARTS):
        facts["cuinit"] = Seen(Reply(outcome="ok", code=0), excerpt.source(started[0]))

    has_nvidia = "cards" in facts or "driver" in facts
    has_no_gpu = complaints.has_no_gpu(prose)
    paraphrase = paraphrase_in(prose)
    log = LogFacts(
        gpu_in_use=in_use is not None,
        amd_card=is_amd,
        files_on_disk=_files_on_disk(excerpt, symptoms),
        library=library_in(outer_text, symptoms),
        other_card=None if has_nvidia else other_card_named(own_text),
        uses_rocm=excerpt.first(r"(?i)rocm(?!\W{0,3}(?::|used to build))|\bHSA_|\bHIP error|\bhip[A-Z]") is not None,
        uses_a_tpu=not has_nvidia and re.search(r"(?i)(?<!gpu/)\btpus?\b(?!/)", prose_text) is not None,
        cuda=named_versions.cuda_named(prose_text),
        cudnn=named_versions.cudnn_named(prose_text),
        hearsay=(*stated, *stated_packages),
        failed_build=failed_build_in(excerpt),
        refusal=refusal_in(excerpt),
        unreachable_index=unreachable_index_in(excerpt),
        fatal=fatal_line(excerpt, symptoms),
        complaint=_complaint(excerpt, prose, symptoms),
        paraphrase=excerpt.as_written(paraphrase) if paraphrase else None,
        has_no_gpu=has_no_gpu,
        expects_the_cpu=has_no_gpu or complaints.compares_with_the_cpu(prose),
        says_installed=complaints.says_installed(prose),
        after_an_update=complaints.tells_of_an_update(prose),
        has_several_pythons=len({match[1] for match in excerpt.all(_PYTHON_IN_A_PATH)}) > 1,
    )
    return Snapshot(symptoms=tuple(map(_with_named_library, symptoms)), log=log, **facts)


def _line_numbers(symptoms: Sequence[Symptom]) -> set[int]:
    """Of the messages that only a program prints. One such as "GPU is not available" may be the writer's own."""
    sources = (quotes.parse(symptom.source) for symptom in symptoms if symptom.finding != "validation.cpu-fallback")
    return {int(source.value) for source in sources if source and source.kind == "log"}


def _stated_hardware(facts: dict[str, Any], everything: str, prose: str) -> dict[str, Any]:
    """What no tool's output has given."""
    stated: dict[str, Any] = {}
    if "cards" not in facts and (cards := nvidia_cards_named(everything, prose)):
        stated["cards"] = Seen(cards, Place.TEXT)
    is_nvidias = "cards" in facts or "cards" in stated or "nvidia" in prose.lower()
    if "driver" not in facts and is_nvidias and (version := named_versions.driver_named(prose)):
        stated["driver"] = Seen(Driver(version=version), Place.TEXT)
    return stated


def _complaint(excerpt: EnglishExcerpt, prose: list[Line], symptoms: Sequence[Symptom]) -> Complaint | None:
    """Whoever asks about a warning is answered, if every warning in the text is a known one."""
    complaint = complaints.complaint_in(prose)
    if not complaint:
        return None
    is_a_question = complaint.grievance == "other" and complaints.asks_about_a_warning(prose)
    if is_a_question and symptoms and not unknown_warning(excerpt, symptoms):
        return None
    return msgspec.structs.replace(complaint, quote=excerpt.as_written(complaint.quote))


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
