"""A cluster's scheduler, which gives a job only the GPUs that it asks for."""

from doctor.judging.case import Case
from fixes.knowledge.advice import ask_scheduler
from fixes.wants import Want
from probes.model.facts import Absent, seen
from probes.model.machine import BatchJob

NO_DEVICE = 100  # CUDA's


def batch_job(case: Case) -> BatchJob | None:
    system = seen(case.snapshot.system)
    return system.job if system else None


def asking_for_a_gpu(case: Case) -> tuple[Want, ...] | None:
    """The cure, inside a job that asked for none."""
    job = batch_job(case)
    return (ask_scheduler(job.scheduler),) if job and not job.has_gpus else None


def is_withheld(case: Case) -> bool:
    """The driver runs, and the scheduler hides its cards: by a variable, or by refusing their device files."""
    if not asking_for_a_gpu(case) or case.cuda_starts or isinstance(case.snapshot.module, Absent):
        return False
    return case.cuinit_code == NO_DEVICE or any(not file.usable for file in seen(case.snapshot.device_files) or ())
