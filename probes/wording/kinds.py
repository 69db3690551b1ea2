"""The words for the reasons and places that facts store."""

import re

from probes.model import quotes
from probes.model.failures import Frame
from probes.model.kinds import Place, Reason, kind_of, values_of
from probes.model.runs import Task
from probes.wording import N_, Message, _

# Each kind's message, and the placeholders that its stored values fill, in order.
WORDING: dict[str, tuple[Message, tuple[str, ...]]] = {
    Reason.NO_ANSWER: (N_("gave no answer in time"), ()),
    Reason.INTERRUPTED: (N_("was interrupted"), ()),
    Reason.NOT_STARTED: (N_("cannot be started ({error})"), ("error",)),
    Reason.EXITED: (N_("exited with code {code}"), ("code",)),
    Reason.SIGNALLED: (N_("died of {signal}"), ("signal",)),
    Reason.ACCESS_VIOLATION: (N_("died of an access violation"), ()),
    Reason.STACK_OVERFLOW: (N_("died of a stack overflow"), ()),
    Reason.DLL_MISSING: (N_("died of a missing DLL"), ()),
    Reason.DLL_ENTRY_MISSING: (N_("died of a missing DLL entry point"), ()),
    Reason.DLL_NOT_STARTED: (N_("died of a DLL that failed to start"), ()),
    Reason.HEAP_CORRUPTION: (N_("died of heap corruption"), ()),
    Reason.ABORTED: (N_("died of an abort"), ()),
    Reason.NOT_EXAMINED: (N_("not examined"), ()),
    Reason.PROBE_FAILED: (N_("the probe failed: {error}"), ("error",)),
    Reason.TOOL_FAILED: (N_("{tool} failed ({reason})"), ("tool", "reason")),
    Reason.TOOL_SILENT: (N_("{tool} gave no answer"), ("tool",)),
    Reason.NOT_REACHED: (N_("{call} was not reached"), ("call",)),
    Reason.NOT_VISIBLE: (N_("{path} is not visible"), ("path",)),
    Reason.PCI_HIDDEN: (N_("the PCI bus is not visible"), ()),
    Reason.DEVICES_UNLISTED: (N_("Windows did not list its devices"), ()),
    Reason.BUS_AND_DRIVER_SILENT: (N_("neither the bus nor the driver answered"), ()),
    Reason.MODULES_HIDDEN: (N_("kernel modules are hidden"), ()),
    Reason.FIRMWARE_HIDDEN: (N_("the firmware's variables are not readable"), ()),
    Reason.BINARY_DAMAGED: (N_("{path} is damaged, or in a layout that is not known"), ("path",)),
    Reason.BINARY_NOT_FOUND: (N_("its native library was not found"), ()),
    Reason.NO_MAC_GPU: (N_("system_profiler listed no GPU"), ()),
    Reason.NO_GFX_TARGET: (N_("the KFD topology gives no target"), ()),
    Reason.NO_ICDS_ON_MACOS: (N_("macOS registers none"), ()),
    Reason.LINUX_ONLY: (N_("only Linux needs it"), ()),
    Reason.NEEDS_IMPORT: (N_("listing them imports {library}"), ("library",)),
    Reason.NO_INTERPRETER: (N_("{variable} names an environment with no interpreter"), ("variable",)),
    Reason.NO_PYTHON_ON_PATH: (N_("no Python on PATH"), ()),
    Reason.LEFT_OUT: (N_("the one-file accel-doctor has no {library}"), ("library",)),
    Reason.NAMED_BY_DOCTOR: (N_("accel-doctor named this cause"), ()),
    Reason.ICD_EMPTY: (N_("it names no library"), ()),
    Reason.ICD_NOT_A_DRIVER: (N_("it is not an OpenCL driver"), ()),
    Reason.ICD_DIED: (N_("loading it: {reason}"), ("reason",)),
    Reason.NOT_JSON_OBJECT: (N_("it is not a JSON object"), ()),
    Reason.UNKNOWN_SETTING: (N_("it has the unknown key {key}"), ("key",)),
    Reason.BAD_XRT_FORM: (N_("it is not of the form name;number;host:port"), ()),
    Reason.BAD_SCHEME: (N_("only one grpc:// may stand before the host"), ()),
    Reason.SEVERAL_COLONS: (N_("it has several colons; an IPv6 address needs brackets"), ()),
    Reason.BAD_IPV6: (N_("its host is not a valid IPv6 address"), ()),
    Reason.BAD_PORT: (N_("its port is not a number from 1 to 65535"), ()),
    Reason.BAD_HOST: (N_("its host is neither a name nor an address"), ()),
    Reason.METADATA_ADDRESS: (N_("not contacted: that is a cloud metadata address, not a TPU"), ()),
    Reason.CONNECTION_TIMED_OUT: (N_("timed out"), ()),
    Reason.RUN_INTERRUPTED: (N_("interrupted"), ()),
    Reason.NO_WORKLOAD: (N_("it imports, and there is no workload for it"), ()),
    Reason.NEEDS_DEEP: (N_("it imports, and only --deep has it compile"), ()),
    Reason.NEEDS_GPU: (N_("it imports, and computes only on a GPU"), ()),
    Reason.DRIVER_SILENT: (N_("the driver does not answer"), ()),
    Reason.OWN_COPY_BROKEN: (N_("the doctor's own copy does not load: {reason}"), ("reason",)),
    Reason.NEEDS_CONNECT: (N_("needs --connect"), ()),
    Reason.ASKS_METADATA: (N_("importing {module} would contact the cloud's metadata server"), ("module",)),
    Reason.TPU_BUSY: (N_("the TPU is busy"), ()),
    Reason.NO_LIBTPU: (N_("no libtpu"), ()),
    Reason.NO_TPU_IN_REACH: (N_("no TPU that it can reach"), ()),
    Reason.NOT_A_TPU_BUILD: (N_("this build is not for a TPU, and importing it could take the chip"), ()),
    Reason.DOCTORS_COPY: (N_("the doctor's own copy; this environment has none"), ()),
    Reason.NO_DEVICE: (N_("it lists no {device}"), ("device",)),
    Reason.RAN_ELSEWHERE: (N_("asked for {asked}, ran on {used}"), ("asked", "used")),
    Reason.RELATIVE_ERROR: (N_("relative error {error}, where {allowed} is allowed"), ("error", "allowed")),
    Reason.LACKS_CALL: (N_("this driver library lacks {call}"), ("call",)),
    Reason.NO_JIT: (N_("the driver's PTX compiler, libnvidia-ptxjitcompiler, is missing"), ()),
    Reason.JIT_DISABLED: (N_("the driver's PTX compiler is disabled, as by CUDA_DISABLE_PTX_JIT"), ()),
    Reason.CARD_TAKEN: (N_("another process has the card to itself, or its compute mode forbids all"), ()),
    Reason.NO_ROOM: (N_("too little memory is free"), ()),
    Reason.TOO_SLOW: (N_("this size would take the plain kernel too long"), ()),
    Reason.MEMORY_TESTED: (N_("{mib} MiB of its memory"), ("mib",)),
    Reason.WRONG_WORDS: (N_("wrong words read back from {mib} MiB: {count}"), ("count", "mib")),
    Reason.NO_TIME: (N_("out of time; --deep imports all"), ()),
    Reason.CUT_SHORT: (N_("a traceback that is cut off before its error"), ()),
    Reason.NO_MODULE: (N_("its module was not found"), ()),
    Reason.NEEDS_NETWORK: (N_("it uses the network as it is imported"), ()),
    Reason.NEEDS_ITS_USER: (N_("it needs your home folder, a terminal or arguments"), ()),
    Reason.COULD_TAKE_TPU: (N_("its framework could take the TPU"), ()),
    Reason.UNLOADABLE: (N_("the loader would refuse {file}"), ("file",)),
    Reason.NEEDS_DRIVER: (N_("it needs the driver to start"), ()),
    Reason.NOT_PINNED: (N_("not pinned to a release"), ()),
    Reason.PINNED_TWICE: (N_("an earlier line pins another release"), ()),
    Reason.NO_RELEASE_NAMED: (N_("no package and release can be read from it"), ()),
    Reason.NOT_INCLUDED: (N_("that file is missing, or outside this one's folder"), ()),
    Reason.BUILD_NOT_LISTED: (N_("its CUDA is not named, or that build is not in the release data"), ()),
    Reason.CODE_NOT_LISTED: (N_("its own GPU code is not in the release data"), ()),
    Place.OPTION: (N_("the command line"), ()),
    Place.PCI_BUS: (N_("the PCI bus"), ()),
    Place.DRIVER: (N_("the driver"), ()),
    Place.PLUG_AND_PLAY: (N_("Plug and Play"), ()),
    Place.METADATA: (N_("installed metadata"), ()),
    Place.IMPORT_TABLES: (N_("import tables"), ()),
    Place.VARIABLES: (N_("{pattern} variables"), ("pattern",)),
    Place.TEXT: (N_("the text"), ()),
    Place.OWN_SEARCH: (N_("the framework itself"), ()),
    Place.PYTHON_FOLDER: (N_("Python's folder"), ()),
    Place.SYSTEM_FOLDERS: (N_("the system"), ()),
    Place.LOADER_CACHE: (N_("the loader's cache"), ()),
}
TASKS: dict[Task, Message] = {
    "import": N_("import"),
    "matmul": N_("matmul"),
    "fit": N_("fit"),
    "convolution": N_("convolution"),
    "train": N_("train"),
    "save-load": N_("save-load"),
    "lstm": N_("lstm"),
    "memory": N_("memory"),
}
_DEEPEST = 2  # a reason may hold another, but an edited report may not nest them without end


def in_words(stored: str | None, depth: int = 0) -> str:
    """A stored reason or place. Anything else is a path, or another program's own words, and stands as it is."""
    if not stored or kind_of(stored) not in WORDING or depth > _DEEPEST:
        return stored or ""
    message, names = WORDING[kind_of(stored)]
    values = dict.fromkeys(names, "")
    values.update(zip(names, values_of(stored, len(names)), strict=False))
    if "reason" in values:
        values["reason"] = in_words(values["reason"], depth + 1)
    return message.filled(**values)


def place_in_words(frame: Frame) -> str:
    """A package's file is named from the top of the package."""
    path = re.split(r"-packages[/\\]", frame.path)[-1]
    if not frame.line:  # earlier IPython gives none beside the file
        return path
    if frame.function in ("", "<module>"):
        return _("{file}, line {line}", file=path, line=frame.line)
    return _("{file}, line {line}, in {function}", file=path, line=frame.line, function=frame.function)


def source_in_words(source: str) -> str:
    """Where a fact or a message was read."""
    quoted = quotes.parse(source)
    if not quoted:
        return in_words(source)
    if quoted.kind == "log":
        return _("line {number}", number=quoted.value)
    if source == quotes.PROGRAM:
        return _("the program's output")
    if quoted.kind == "output":
        return _("{library}'s output", library=quoted.value)
    return _("kernel log")
