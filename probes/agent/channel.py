"""Events go to a file of their own: frameworks and driver stubs write on stdout."""

import json
import os

# Far more than is shown, and cut between words: a report can scrub only a secret that is whole.
LONGEST_ERROR = 4000

scratch = ""


def announce(event: str, **fields: object) -> None:
    with open(os.path.join(scratch, "events"), "a") as file:
        file.write(json.dumps(dict(fields, event=event)) + "\n")


def describe(error: BaseException) -> str:
    """One line for the report. The whole traceback goes to stderr, where signatures read it."""
    import traceback

    traceback.print_exception(type(error), error, error.__traceback__)
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    # TensorFlow wraps the real error in a traceback of its own.
    inner = [line for line in lines if line.split(":")[0].endswith("Error")]
    line = inner[0] if inner else "{}: {}".format(type(error).__name__, " ".join(lines[:2]))
    if len(line) <= LONGEST_ERROR:
        return line
    return line[:LONGEST_ERROR].rpartition(" ")[0]


def move_home() -> None:
    """Frameworks write settings and caches at start: give them a home that is thrown away."""
    import shutil

    home = os.path.expanduser("~")
    keras_home = os.environ.pop("KERAS_HOME", os.path.join(home, ".keras"))
    for folder, name, target in ((keras_home, "keras.json", ".keras"), (home, ".plaidml", "")):
        try:
            os.makedirs(os.path.join(scratch, target), exist_ok=True)
            shutil.copyfile(os.path.join(folder, name), os.path.join(scratch, target, name))
        except OSError:
            pass
    # Without the kernels that the driver has already compiled, a working PTX-only set-up would time out.
    compiled = os.path.join(home, ".nv", "ComputeCache")
    if os.path.isdir(compiled):
        os.environ.setdefault("CUDA_CACHE_PATH", compiled)
    for name in ("HOME", "USERPROFILE", "XDG_CACHE_HOME", "POCL_CACHE_DIR", "TMPDIR", "TEMP", "TMP"):
        os.environ[name] = scratch
