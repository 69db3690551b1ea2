"""Tells you why your ML accelerator does not work.

`check`, `explain` and their result types are the whole public Python API.
"""

TYPE_CHECKING = False  # importing typing would put off the moment from which Ctrl-C is handled
if TYPE_CHECKING:
    from doctor.api import Evidence, Finding, Plan, Report, Run, Stack, Step, check, explain

__version__ = "0.1.0"
__all__ = ["Evidence", "Finding", "Plan", "Report", "Run", "Stack", "Step", "check", "explain"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that the command pays only for what it runs."""
    if name not in __all__:
        raise AttributeError(f"module 'doctor' has no attribute {name!r}")
    from doctor import api

    return getattr(api, name)
