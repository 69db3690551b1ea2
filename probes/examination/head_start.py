"""The two children that every examination needs. They start before the probes that read their answers are loaded."""

import msgspec

from probes.access.dispatch import Errand, dispatch
from probes.access.host import Host
from probes.environment.interpreters import choose
from probes.nvidia.query import start_query


class HeadStart(msgspec.Struct, frozen=True, kw_only=True):
    command: str  # the patient's interpreter
    chosen_by: str
    describing: Errand
    asking_driver: Errand | None


def head_start(host: Host, python: str | None) -> HeadStart:
    command, chosen_by = choose(host, python)
    asking_driver = None if host.os_name == "macos" else start_query(host)
    describing = dispatch(host, "describe", python=command)
    return HeadStart(command=command, chosen_by=chosen_by, describing=describing, asking_driver=asking_driver)
