"""Reads the installed extensions of frameworks."""

from collections.abc import Mapping

from probes.environment.patient import Patient
from probes.model.extensions import Extension
from probes.model.machine import Package


def installed_extensions(patient: Patient, installed: Mapping[str, Package]) -> tuple[Extension, ...]:
    return ()
