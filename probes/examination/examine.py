"""Runs the probes, side by side where they are independent, and assembles the snapshot."""

import contextlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import msgspec

from probes.access.files import working_folder
from probes.access.host import Host
from probes.builds import survey
from probes.builds.extensions import installed_extensions
from probes.builds.unloadable import unloadable
from probes.catalog.entry import Entry
from probes.catalog.libraries import entries, entry_of, leading_builds
from probes.catalog.native import NativeFiles
from probes.environment.inventory import Inventory
from probes.environment.leftovers import leftovers
from probes.environment.ml_users import ml_users
from probes.environment.other_pythons import other_pythons
from probes.environment.packages import packages
from probes.environment.patient import Patient, no_patient, patient_from
from probes.environment.programs import program_of
from probes.environment.shadows import shadows
from probes.examination.head_start import HeadStart
from probes.examination.request import Request
from probes.examination.symptoms import symptoms_in
from probes.goals import goals
from probes.machine import cpu, pci, system
from probes.model import quotes
from probes.model.facts import Absent, Fact, Seen, Unknown, seen
from probes.model.kinds import Reason
from probes.model.platforms import PLAIDML
from probes.model.snapshot import Snapshot
from probes.nvidia import cards, kernel, toolkits
from probes.nvidia.jetson import jetson_gpu
from probes.nvidia.query import start_query
from probes.nvidia.userspace import DriverAnswers, driver_answers
from probes.nvidia.xids import xids_in
from probes.platforms import metal, rocm, tpu
from probes.wording import _

if TYPE_CHECKING:
    from probes.examination.work import Work

T = TypeVar("T")
P = ParamSpec("P")
Progress = Callable[[str], None]


def examine(host: Host, request: Request, started: HeadStart, progress: Progress) -> Snapshot:
    """Ctrl-C ends the children and gives what was learnt so far. The caller closes `host.children`."""
    with ThreadPoolExecutor(8) as pool:
        try:
            # In a thread, so that an interrupt lands in the wait and never inside a probe.
            result = pool.submit(_Examination(host, request, pool, progress).run, started)
            while not result.done():
                try:
                    wait([result], 0.2)  # Windows delivers no interrupt to an endless wait
                except KeyboardInterrupt:
                    host.children.cancel()
            return msgspec.structs.replace(result.result(), interrupted=host.children.cancelled)
        finally:
            host.children.cancel()  # or the pool would wait for them


def guarded(probe: Callable[P, Fact[T]], *arguments: P.args, **options: P.kwargs) -> Fact[T]:
    """A probe that trips over a strange machine costs its own fact, not the report."""
    try:
        return probe(*arguments, **options)
    except Exception as error:
        return Unknown(Reason.PROBE_FAILED.about(f"{type(error).__name__}: {error}"))


class _Examination:
    def __init__(self, host: Host, request: Request, pool: ThreadPoolExecutor, progress: Progress) -> None:
        self.host = host
        self.request = request
        self.pool = pool
        self.progress = progress
        self.users: list[str] = []  # the ML packages
        self.snapshot = Snapshot(
            depth=request.depth, expect=request.expect, framework=request.framework, variables=system.variables(host)
        )

    def learn(self, **facts: Any) -> None:
        self.snapshot = msgspec.structs.replace(self.snapshot, **facts)

    def run(self, started: HeadStart) -> Snapshot:
        host = self.host
        is_quick = self.request.depth == "quick"
        self.progress(_("Looking at the machine"))
        asking = self.pool.submit(driver_answers, host, started.asking_driver)
        self.look_at_machine(os.path.dirname(started.command))
        patient = no_patient(started.chosen_by)
        if started.describing:
            patient = patient_from(host, started.command, started.chosen_by, started.describing.transcript())
        inventory = Inventory(patient)
        natives = self.look_at_environment(inventory)
        work = self.look_at_modules(inventory)
        searching = None if leading_builds(self.snapshot.builds) else self.pool.submit(other_pythons, host, patient)
        if is_quick:
            self.inspect_builds(patient, natives)  # while the driver is being asked

        answers = asking.result()
        if isinstance(answers.cuinit, Absent) and (folder := survey.own_driver_folder(host, patient, natives)):
            answers = driver_answers(host, start_query(host, folder))
        self.look_at_nvidia(answers)
        self.look_at_platforms(patient, answers.wedged)
        if host.os_name == "windows":
            self.learn(windows=guarded(survey.windows_runtime, host, patient, natives))
        if work and self.request.program:  # first, while the GPU is free
            self.progress(_("Running the program"))
            run, symptoms = work.run_program()
            self.learn(program=run, symptoms=(*self.snapshot.symptoms, *symptoms))
        if not is_quick:
            self.validate_and_inspect(patient, natives, work, answers.wedged)
        if searching:
            self.learn(other_pythons=searching.result())
        return self.snapshot

    def look_at_machine(self, install_folder: str) -> None:
        self.learn(
            system=guarded(system.system, self.host, install_folder),
            cpu=guarded(cpu.cpu, self.host),
            pci=guarded(pci.pci_devices, self.host),
            toolkits=toolkits.toolkits(self.host),
        )

    def look_at_environment(self, inventory: Inventory) -> list[NativeFiles]:
        patient = inventory.patient
        with contextlib.suppress(OSError):
            self.users = ml_users(inventory)
        self.learn(python=patient.fact, packages=guarded(packages, inventory, self.users))
        natives = survey.installed_libraries(patient, self.snapshot.installed, self.libraries_asked_for())
        self.learn(builds=tuple(native.build for native in natives))
        return natives

    def look_at_modules(self, inventory: Inventory) -> "Work | None":
        """Gives what runs the patient's own code, where any is to run."""
        request, patient = self.request, inventory.patient
        if isinstance(patient.fact, Unknown) or request.area not in (None, "packages"):
            return None
        program = program_of(self.host, patient, request.program) if request.program else None
        users = self.users_asked_for(inventory)
        self.learn(
            shadows=shadows(inventory, program.folder if program else working_folder(), self.users),
            leftovers=leftovers(inventory),
            unloadable=unloadable(survey.loader_of(self.host, patient), inventory, users),
        )
        if request.depth == "quick" and not program:
            return None
        from probes.examination.work import Work  # a quick check does without it

        return Work(
            host=self.host, request=request, inventory=inventory, users=users, program=program, seen=self.snapshot
        )

    def users_asked_for(self, inventory: Inventory) -> list[str]:
        if not self.request.framework:
            return self.users
        return inventory.standing_on(entry_of(self.request.framework).distributions)

    def libraries_asked_for(self) -> list[Entry]:
        if self.request.area == "opencl":
            return [entry for entry in entries() if entry.runs_on == "opencl"]
        return [entry for entry in entries() if self.request.framework in (None, entry.name)]

    def inspect_builds(self, patient: Patient, natives: list[NativeFiles]) -> None:
        self.learn(builds=survey.inspect(self.host, patient, natives, self.snapshot.installed, self.snapshot.toolkits))
        self.learn(extensions=installed_extensions(patient, self.snapshot.installed))

    def look_at_nvidia(self, answers: DriverAnswers) -> None:
        host = self.host
        self.learn(driver=answers.driver, nvml=answers.nvml, cuinit=answers.cuinit)
        built_in = jetson_gpu(host) if self.snapshot.is_jetson else None
        self.learn(cards=guarded(cards.cards, self.snapshot.pci, answers, host.env, built_in))
        if host.os_name != "linux":
            return
        self.learn(module=guarded(kernel.loaded_module, host), device_files=guarded(kernel.device_files, host))
        has_no_card = isinstance(self.snapshot.cards, Absent)
        # Some switches take the card off the bus too.
        if isinstance(self.snapshot.module, Absent) and (not has_no_card or self.request.expect == "cuda"):
            self.learn(switch=guarded(kernel.switch, host))
        if has_no_card or not {"cuda", "opencl"}.intersection(goals(self.snapshot)):
            return
        lines = kernel.kernel_messages(host)
        self.learn(xid_events=xids_in(((quotes.KERNEL_LOG, line) for line in lines), kernel.uptime(host)))
        # The log reaches back to the last boot, so it explains only a driver that fails now.
        listed = (*answers.cards, *answers.cuda_cards)
        if not any(card.answers for card in listed) or any(card.lost for card in listed):
            self.learn(module_files=guarded(kernel.module_files, host), secure_boot=guarded(kernel.secure_boot, host))
            self.learn(symptoms=symptoms_in("\n".join(lines[-200:]), quotes.KERNEL_LOG))

    def is_asked_for(self, area: str) -> bool:
        return area in (self.request.area, self.request.expect)

    def look_at_platforms(self, patient: Patient, wedged: bool) -> None:
        host = self.host
        self.learn(tpu=guarded(tpu.tpu, host, patient, self.snapshot.pci, connect=self.request.connect))
        if host.os_name == "macos":
            self.learn(mac_gpus=guarded(metal.mac_gpus, host))
        has_rocm_build = any(build.accelerator == "rocm" for build in self.snapshot.builds)
        is_rocm_wanted = self.is_asked_for("rocm") or "rocm" in goals(self.snapshot)
        if host.os_name == "linux" and (is_rocm_wanted or has_rocm_build or host.exists("/dev/kfd")):
            self.learn(rocm=guarded(rocm.rocm, host))
        self.look_at_opencl(patient, wedged)

    def look_at_opencl(self, patient: Patient, wedged: bool) -> None:
        """NVIDIA's OpenCL library is the same driver: after one hang it is asked nothing more."""
        request = self.request
        builds = self.snapshot.builds
        is_full = request.depth != "quick"
        if self.snapshot.build(PLAIDML):
            from probes.platforms import plaidml  # here and below: most quick checks do without

            may_list = (is_full or self.is_asked_for("opencl")) and not wedged
            self.learn(plaidml=guarded(plaidml.plaidml, self.host, patient, list_devices=may_list))
        is_used = any(entry_of(build.framework).runs_on == "opencl" for build in builds)
        is_only_proof = is_full and not builds and request.expect is None
        if wedged or not (self.is_asked_for("opencl") or is_used or is_only_proof):
            return
        from probes.platforms import opencl

        self.progress(_("Listing OpenCL devices"))
        self.learn(opencl=guarded(opencl.opencl, self.host))
        found = seen(self.snapshot.opencl)
        if request.area == "opencl" and not request.expect and found and isinstance(found.icds, Seen):
            self.learn(expect="opencl")

    def validate_and_inspect(
        self, patient: Patient, natives: list[NativeFiles], work: "Work | None", wedged: bool
    ) -> None:
        from probes.examination import jobs, own_kernel, room, validation  # a quick check does without them

        room.refuse_what_cannot_fit(self.snapshot, max(self.request.sizes))
        planned = jobs.jobs(self.snapshot, patient, wedged=wedged, connect=self.request.connect)
        validating = self.pool.submit(validation.validate, self.host, planned, self.request, self.progress)
        importing = self.pool.submit(work.import_packages, wedged=wedged) if work else None
        self.inspect_builds(patient, natives)  # while the framework is being imported
        runs, symptoms = validating.result()
        self.learn(runs=tuple(runs), symptoms=(*self.snapshot.symptoms, *symptoms))
        if not wedged and (job := own_kernel.own_kernel_job(self.host, self.snapshot, self.request)):
            own_runs, _no_symptoms = validation.validate(self.host, [job], self.request, self.progress)
            self.learn(runs=(*runs, *own_runs))
        if work and importing:
            self.progress(_("Importing the ML packages"))
            imports, symptoms = importing.result()
            self.learn(imports=(*work.trace_libraries(runs), *imports), symptoms=(*self.snapshot.symptoms, *symptoms))
