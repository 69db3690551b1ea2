"""The reasons and places that facts store in place of prose.

Each is one string: a kind, then its values, as in "exited-with: 7". probes.wording.kinds has the words.
"""

import enum


class Kind(str, enum.Enum):
    def __str__(self) -> str:
        return str(self.value)

    def about(self, *values: object) -> str:
        """The kind with its values. Only the last may hold a semicolon."""
        return f"{self.value}: " + "; ".join(map(str, values))


def kind_of(stored: str) -> str:
    return stored.partition(": ")[0]


def values_of(stored: str, count: int) -> list[str]:
    return stored.partition(": ")[2].split("; ", count - 1)


class Reason(Kind):
    # How a child ended.
    NO_ANSWER = "no-answer-in-time"
    INTERRUPTED = "was-interrupted"
    NOT_STARTED = "not-started"
    EXITED = "exited-with"
    SIGNALLED = "died-of"
    ACCESS_VIOLATION = "access-violation"
    STACK_OVERFLOW = "stack-overflow"
    DLL_MISSING = "dll-missing"
    DLL_ENTRY_MISSING = "dll-entry-missing"
    DLL_NOT_STARTED = "dll-not-started"
    HEAP_CORRUPTION = "heap-corruption"
    ABORTED = "died-of-abort"
    CUT_SHORT = "traceback-cut-short"

    # Why a fact is unknown.
    NOT_EXAMINED = "not-examined"
    PROBE_FAILED = "probe-failed"
    TOOL_FAILED = "tool-failed"
    TOOL_SILENT = "tool-silent"
    NOT_REACHED = "not-reached"
    NOT_VISIBLE = "not-visible"
    PCI_HIDDEN = "pci-hidden"
    DEVICES_UNLISTED = "devices-unlisted"
    BUS_AND_DRIVER_SILENT = "bus-and-driver-silent"
    MODULES_HIDDEN = "modules-hidden"
    FIRMWARE_HIDDEN = "firmware-hidden"
    BINARY_DAMAGED = "binary-damaged"
    BINARY_NOT_FOUND = "binary-not-found"
    NO_MAC_GPU = "no-mac-gpu"
    NO_GFX_TARGET = "no-gfx-target"
    NO_ICDS_ON_MACOS = "no-icds-on-macos"
    LINUX_ONLY = "linux-only"
    NEEDS_IMPORT = "needs-import"
    LEFT_OUT = "not-in-the-one-file"

    NO_INTERPRETER = "no-interpreter"
    NO_PYTHON_ON_PATH = "no-python-on-path"  # why the doctor examines its own Python
    NAMED_BY_DOCTOR = "named-by-doctor"  # why a cause on a pasted screen counts

    # What is wrong with an OpenCL driver, a settings file or a TPU's address.
    ICD_EMPTY = "icd-empty"
    ICD_NOT_A_DRIVER = "icd-not-a-driver"
    ICD_DIED = "icd-died"
    NOT_JSON_OBJECT = "not-json-object"
    UNKNOWN_SETTING = "unknown-setting"
    BAD_XRT_FORM = "bad-xrt-form"
    BAD_SCHEME = "bad-scheme"
    SEVERAL_COLONS = "several-colons"
    BAD_IPV6 = "bad-ipv6"
    BAD_PORT = "bad-port"
    BAD_HOST = "bad-host"
    METADATA_ADDRESS = "metadata-address"
    CONNECTION_TIMED_OUT = "connection-timed-out"

    # Why a run was skipped, or failed.
    RUN_INTERRUPTED = "run-interrupted"
    NO_WORKLOAD = "no-workload"
    NEEDS_DEEP = "needs-deep"
    NEEDS_GPU = "needs-a-gpu"
    DRIVER_SILENT = "driver-silent"
    OWN_COPY_BROKEN = "own-copy-broken"
    NEEDS_CONNECT = "needs-connect"
    ASKS_METADATA = "asks-metadata"
    TPU_BUSY = "tpu-busy"
    NO_LIBTPU = "no-libtpu"
    NO_TPU_IN_REACH = "no-tpu-in-reach"
    NOT_A_TPU_BUILD = "not-a-tpu-build"
    DOCTORS_COPY = "doctors-copy"  # of a run that passed
    NO_DEVICE = "lists-no-device"
    RAN_ELSEWHERE = "ran-elsewhere"
    RELATIVE_ERROR = "relative-error"
    LACKS_CALL = "lacks-call"
    NO_JIT = "no-jit"
    JIT_DISABLED = "jit-disabled"
    CARD_TAKEN = "card-taken"
    NO_ROOM = "no-room"
    TOO_SLOW = "too-slow"
    MEMORY_TESTED = "memory-tested"  # of a run that passed
    WRONG_WORDS = "wrong-words"

    # Why a package was not imported, or would not be.
    NO_TIME = "no-time-left"
    NO_MODULE = "has-no-module"
    NEEDS_NETWORK = "needs-network"
    NEEDS_ITS_USER = "needs-its-user"
    COULD_TAKE_TPU = "could-take-tpu"
    UNLOADABLE = "would-not-load"
    NEEDS_DRIVER = "needs-the-driver"

    # Why a line of a requirements file was not judged.
    NOT_PINNED = "not-pinned"
    PINNED_TWICE = "pinned-twice"
    NO_RELEASE_NAMED = "no-release-named"
    NOT_INCLUDED = "not-included"
    BUILD_NOT_LISTED = "build-not-listed"
    CODE_NOT_LISTED = "code-not-listed"


class Place(Kind):
    # Where a fact was read or looked for, if that is no path and no program.
    PCI_BUS = "pci-bus"
    DRIVER = "from-driver"
    PLUG_AND_PLAY = "plug-and-play"
    METADATA = "installed-metadata"
    IMPORT_TABLES = "import-tables"
    VARIABLES = "in-variables"
    TEXT = "in-text"
    OPTION = "from-option"

    # How the loader found a library, besides RPATH, RUNPATH and the path variables.
    OWN_SEARCH = "own-search"
    PYTHON_FOLDER = "python-folder"
    SYSTEM_FOLDERS = "system-folders"
    LOADER_CACHE = "loader-cache"
