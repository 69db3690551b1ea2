"""Entry point: `python launch.py SCRATCH` runs the task that SCRATCH/request names."""

import os
import sys


def main(scratch: str) -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(here):
        del sys.path[0]  # our file names must not shadow the patient's modules
    import importlib
    import json

    with open(os.path.join(scratch, "request")) as file:
        request = json.load(file)
    if request["path"] is not None:
        sys.path[:] = request["path"]
    _contain(request["seconds"])

    # A private name, because the patient may have a package called `probes` of its own.
    package = type(sys)("accel_doctor_agent")
    package.__path__ = [here]
    sys.modules[package.__name__] = package
    channel = importlib.import_module("accel_doctor_agent.channel")
    vars(channel)["scratch"] = scratch
    try:
        importlib.import_module("accel_doctor_agent." + request["task"]).run(**request["arguments"])
        channel.announce("finished")
    except BaseException as error:
        channel.announce("raised", error=channel.describe(error))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # frameworks are slow to shut down, and some crash while they do


def _contain(seconds: float) -> None:
    """No core file, no crash dialog, and no life after a doctor that was killed."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetErrorMode(0x8003)
    else:
        import resource
        import signal

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.alarm(int(seconds) + 5)


if __name__ == "__main__":
    main(sys.argv[1])
