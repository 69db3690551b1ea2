"""Runs the probes, side by side where they are independent, and assembles the snapshot."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

import msgspec

from probes.access.host import Host
from probes.builds import survey
from probes.environment import packages, patient
from probes.errors import InputError
from probes.examination.jobs import jobs
from probes.examination.validation import Job, Workload, validate
from probes.goals import goals
from probes.machine import cpu, pci, system
from probes.model.facts import Absent, Fact, Seen, Unknown, seen
from probes.model.runs import Run, Symptom
from probes.model.snapshot import Depth, Goal, Snapshot
from probes.nvidia import cards, kernel, toolkits
from probes.nvidia.userspace import DriverAnswers, ask_driver
from probes.platforms import metal, opencl, plaidml, rocm, tpu
from probes.stack import LABELS

T = TypeVar("T")
P = ParamSpec("P")
MATRICES_AT_ONCE = 6  # two factors, their host copies, the product and its copy


@dataclass(frozen=True)
class Request:
    python: str | None = None
    expect: Goal | None = None
    depth: Depth = "full"
    connect: bool = False
    area: str | None = None  # probe it even if nothing points to it
    framework: str | None = None  # leave the others out
    workload: Workload = field(default_factory=Workload)

    @classmethod
    def of(
        cls, python: str | None, expect: Goal | None, *, quick: bool = False, deep: bool = False, **rest: Any
    ) -> "Request":
        if quick and deep:
            raise InputError(
                "--quick and --deep exclude each other: one imports no framework, the other trains a model."
            )
        return cls(
            python,
            expect,
            "quick" if quick else "deep" if deep else "full",
            **{"workload": Workload(deep=deep), **rest},
        )


def examine(host: Host, request: Request, progress: Callable[[str], None] = lambda stage: None) -> Snapshot:
    """Ctrl-C ends the children and gives what was learnt so far."""
    with ThreadPoolExecutor(8) as pool:
        try:
            # In a thread, so that an interrupt lands in the wait and never inside a probe.
            result = pool.submit(_Examination(host, request, pool, progress).run)
            while not result.done():
                try:
                    wait([result], 0.2)  # Windows delivers no interrupt to an endless wait
                except KeyboardInterrupt:
                    host.children.cancel()
            return msgspec.structs.replace(result.result(), interrupted=host.children.cancelled)
        finally:
            host.children.close()


def guarded(probe: Callable[P, Fact[T]], *arguments: P.args, **options: P.kwargs) -> Fact[T]:
    """A probe that trips over a strange machine costs its own fact, not the report."""
    try:
        return probe(*arguments, **options)
    except Exception as error:
        return Unknown(f"the probe failed: {type(error).__name__}: {error}")


class _Examination:
    def __init__(self, host: Host, request: Request, pool: ThreadPoolExecutor, progress: Callable[[str], None]) -> None:
        self.host, self.request, self.pool, self.progress = host, request, pool, progress
        self.snapshot = Snapshot(depth=request.depth, expect=request.expect, variables=system.variables(host))

    def learn(self, **facts: Any) -> None:
        self.snapshot = msgspec.structs.replace(self.snapshot, **facts)

    def run(self) -> Snapshot:
        host, request = self.host, self.request
        self.progress("Looking at the machine")
        command, chosen_by = patient.choose(host, request.python)
        asking = self.pool.submit(ask_driver, host) if host.os_name != "macos" else None
        describing = self.pool.submit(patient.describe, host, command, chosen_by)
        self.learn(
            system=guarded(system.system, host, os.path.dirname(command)),
            cpu=guarded(cpu.cpu, host),
            pci=guarded(pci.pci_devices, host),
            toolkits=toolkits.toolkits(host),
        )
        subject = describing.result()
        self.learn(python=subject.fact, packages=guarded(packages.packages, subject))
        sites = [
            s for s in survey.sites(subject, self.snapshot.installed) if request.framework in (None, s.build.framework)
        ]
        self.learn(builds=tuple(site.build for site in sites))
        others = None if sites else self.pool.submit(packages.other_pythons, host, subject)

        def inspect() -> None:
            self.learn(builds=survey.inspect(host, subject, sites, self.snapshot.installed, self.snapshot.toolkits))

        if request.depth == "quick":  # while the driver is being asked
            inspect()
        answers = asking.result() if asking else DriverAnswers()
        self.nvidia(answers)
        self.platforms(subject, answers.wedged)
        if host.os_name == "windows":
            self.learn(windows=guarded(survey.windows_runtime, host, subject, sites))
        if request.depth != "quick":
            self.refuse_what_cannot_fit()
            validating = self.pool.submit(self.validate, self.planned_jobs(subject, answers.wedged))
            inspect()  # while the framework is being imported
            self.record(validating)
        self.learn(other_pythons=others.result() if others else ())
        return self.snapshot

    def nvidia(self, answers: DriverAnswers) -> None:
        host = self.host
        self.learn(driver=answers.driver, nvml=answers.nvml, cuinit=answers.cuinit)
        self.learn(cards=guarded(cards.cards, self.snapshot.pci, answers, host.env))
        if host.os_name != "linux":
            return
        self.learn(module=guarded(kernel.loaded_module, host), device_files=guarded(kernel.device_files, host))
        if isinstance(self.snapshot.cards, Absent):
            return
        lines = kernel.kernel_messages(host)
        self.learn(xids=tuple(line.strip() for line in lines if "Xid" in line)[-5:])
        # The log reaches back to the last boot, so it explains only a driver that fails now.
        if not any(card.answers for card in answers.cards) or any(card.lost for card in answers.cards):
            self.learn(module_files=guarded(kernel.module_files, host), secure_boot=guarded(kernel.secure_boot, host))
            self.learn(symptoms=_symptoms("\n".join(lines), "kernel log"))

    def platforms(self, subject: patient.Patient, wedged: bool) -> None:
        host, request, builds = self.host, self.request, self.snapshot.builds
        full = request.depth != "quick"

        def asked(area: str) -> bool:
            return area in (request.area, request.expect)

        self.learn(tpu=guarded(tpu.tpu, host, subject, self.snapshot.pci, connect=request.connect))
        if host.os_name == "macos":
            self.learn(mac_gpus=guarded(metal.mac_gpus, host))
        if host.os_name == "linux" and (
            asked("rocm") or host.exists("/dev/kfd") or any(b.accelerator == "rocm" for b in builds)
        ):
            self.learn(rocm=guarded(rocm.rocm, host))
        has_plaidml = self.snapshot.build("plaidml") is not None
        # NVIDIA's OpenCL library is the same driver: after one hang it is asked nothing more.
        if has_plaidml:
            self.learn(
                plaidml=guarded(plaidml.plaidml, host, subject, list_devices=(full or asked("opencl")) and not wedged)
            )
        if (asked("opencl") or has_plaidml or (full and not builds and request.expect is None)) and not wedged:
            self.progress("Listing OpenCL devices")
            self.learn(opencl=guarded(opencl.opencl, host))
            found = seen(self.snapshot.opencl)
            if request.area == "opencl" and not request.expect and found and isinstance(found.icds, Seen):
                self.learn(expect="opencl")

    def refuse_what_cannot_fit(self) -> None:
        size, machine = max(self.request.workload.sizes), seen(self.snapshot.system)
        if size <= max(Workload().sizes):
            return
        matrix_mib = 4 * size**2 / 2**20
        rooms = [("memory", MATRICES_AT_ONCE, machine.available_mib if machine else None)]
        if "cuda" in goals(self.snapshot):
            visible = (card for card in seen(self.snapshot.cards) or () if card.visible and card.memory_mib)
            rooms += [
                (f"the {card.name}'s memory", 3, (card.memory_mib or 0) - (card.used_mib or 0)) for card in visible
            ]
        for place, matrices, free_mib in rooms:
            if free_mib is not None and matrices * matrix_mib > free_mib:
                raise InputError(
                    f"--size {size} needs {matrices * matrix_mib / 1024:,.1f} GiB of {place}, "
                    f"and {free_mib / 1024:.1f} GiB "
                    f"is free. The largest that fits is {int((free_mib * 2**20 / 4 / matrices) ** 0.5)}."
                )

    def planned_jobs(self, subject: patient.Patient, wedged: bool) -> list[Job | Run]:
        if isinstance(subject.fact, Unknown):
            return []
        return jobs(self.snapshot, subject.command, wedged=wedged, connect=self.request.connect)

    def validate(self, planned: list[Job | Run]) -> tuple[list[Run], list[Symptom]]:
        """One at a time: side by side they would compete for the device, and spoil the timing."""
        runs: list[Run] = []
        symptoms: list[Symptom] = []
        for job in planned:
            if isinstance(job, Run):
                runs.append(job)
                continue
            label = LABELS[job.framework]
            self.progress(f"Multiplying with {label}")
            done, output = validate(self.host, job, self.request.workload)
            runs += done
            failed = any(run.status == "failed" for run in done)
            for symptom in _symptoms(output, f"{label}'s output"):
                if failed or symptom.finding.startswith("note."):
                    owner = job.framework if self.snapshot.build(job.framework) else None
                    symptoms.append(msgspec.structs.replace(symptom, framework=owner))
        return runs, symptoms

    def record(self, validating: "Future[tuple[list[Run], list[Symptom]]]") -> None:
        runs, symptoms = validating.result()
        self.learn(runs=tuple(runs), symptoms=(*self.snapshot.symptoms, *symptoms))


def _symptoms(output: str, source: str) -> tuple[Symptom, ...]:
    if not output.strip():
        return ()
    from probes.text.scan import scan  # loads the signatures, which a quick check seldom needs

    return tuple(msgspec.structs.replace(symptom, source=source) for symptom in scan([output]).symptoms)
