"""The two children that every examination needs. They start before the probes that read their answers are loaded."""

import msgspec

from probes.access.dispatch import Errand, dispatch
from probes.access.host import Host
from probes.environment.interpreters import active_variable, choose
from probes.errors import InputError
from probes.examination.request import Request
from probes.nvidia.query import start_query

_AREAS_OF_HARDWARE = ("cpu", "nvidia")  # these have an answer whatever the environment's state


class HeadStart(msgspec.Struct, frozen=True, kw_only=True):
    command: str  # the patient's interpreter
    chosen_by: str
    describing: Errand | None  # None where there is no interpreter
    asking_driver: Errand | None


def head_start(host: Host, request: Request) -> HeadStart:
    try:
        command, chosen_by = choose(host, request.python)
    except InputError:
        if request.python is not None or request.area not in _AREAS_OF_HARDWARE:
            raise
        command, chosen_by = "", active_variable(host) or ""
    asking_driver = start_query(host) if request.asks_driver and host.os_name != "macos" else None
    describing = dispatch(host, "describe", python=command) if command else None
    return HeadStart(command=command, chosen_by=chosen_by, describing=describing, asking_driver=asking_driver)
