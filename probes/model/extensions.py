"""Packages that add GPU code to a framework."""

from probes.model.facts import Model
from probes.model.marks import DistributionName, Label


class Extension(Model, frozen=True, kw_only=True):
    distribution: Label[DistributionName]
