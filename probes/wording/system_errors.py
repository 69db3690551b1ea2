"""The system's reason for refusing a file. Python gives it in English, whatever the system's language."""

from probes.wording import N_, _

_USUAL = (
    N_("No such file or directory"),
    N_("Permission denied"),
    N_("Operation not permitted"),
    N_("Is a directory"),
    N_("Not a directory"),
    N_("File exists"),
    N_("File name too long"),
    N_("No space left on device"),
    N_("Disk quota exceeded"),
    N_("Read-only file system"),
    N_("Input/output error"),
)


def reason_of(error: OSError) -> str:
    reason = error.strerror or str(error)
    return next((str(message) for message in _USUAL if message.template == reason), reason)


def failure_of(subject: str, error: OSError) -> str:
    return _("{subject}: {reason}.", subject=subject, reason=reason_of(error))
