"""The record of one `fix`, written before anything changes. A stored format: see docs/privacy.md."""

import base64
import contextlib
import os
import posixpath
import shutil
import threading
from collections.abc import Iterator

import msgspec
from filelock import FileLock, Timeout

from fixes.applying import tree
from fixes.applying.files import write_atomically
from probes.errors import InputError
from probes.wording import _

FORMAT = 1
HEARTBEAT_SECONDS = 0.25
ANY_DISTRIBUTION = "*"
HOME = ".accel-doctor"  # inside the environment: on its file system, and gone with it


class OutsideFile(msgspec.Struct, kw_only=True):
    """A settings file outside the environment. Contents are base64; None means that there was no file."""

    path: str
    before: str | None
    after: str


class Entry(msgspec.Struct, kw_only=True):
    format: int
    before: tree.Manifest  # the whole environment until the run ends, then only what changed
    distributions: list[str]  # metadata folders: at the start until the run ends, then at the end
    expected: list[str] = []  # distributions that the run may change
    after: tree.Manifest | None = None  # None while the run has not ended
    outside: list[OutsideFile] = []
    undoing: bool = False


class _Header(msgspec.Struct):
    format: int


class Record:
    """One entry on disk, with the files that it keeps."""

    def __init__(self, prefix: str, folder: str, entry: Entry) -> None:
        self.prefix = prefix
        self.folder = folder
        self.entry = entry
        self.store = os.path.join(folder, "files")
        self.file = os.path.join(folder, "journal.json")

    @classmethod
    def begin(cls, prefix: str) -> "Record":
        numbers = _numbers(prefix)
        folder = os.path.join(prefix, HOME, str(max(numbers, default=0) + 1))
        shutil.rmtree(folder, ignore_errors=True)  # from a run that was killed before it had a journal
        os.makedirs(folder)
        before = tree.manifest(prefix)
        record = cls(prefix, folder, Entry(format=FORMAT, before=before, distributions=distributions(before)))
        try:
            tree.keep(prefix, before, before, record.store)
            record.save()
        except BaseException:
            record.discard()
            raise
        return record

    @classmethod
    def latest(cls, prefix: str) -> "Record | None":
        if not (numbers := _numbers(prefix)):
            return None
        folder = os.path.join(prefix, HOME, str(max(numbers)))
        file = os.path.join(folder, "journal.json")
        try:
            with open(file, "rb") as opened:
                content = opened.read()
            if msgspec.json.decode(content, type=_Header).format > FORMAT:
                raise InputError(_("{file} was written by a newer accel-doctor. Upgrade to undo it.", file=file))
            entry = msgspec.json.decode(content, type=Entry)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(_("{file} cannot be read: {error}.", file=file, error=error)) from None
        if any(os.path.isabs(path) or ".." in path.split("/") for path in (*entry.before, *(entry.after or ()))):
            raise InputError(_("{file} is damaged: it names a path outside the environment.", file=file))
        return cls(prefix, folder, entry)

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Touches the journal while changes are made, so that after a kill its time says when they stopped."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(HEARTBEAT_SECONDS):
                with contextlib.suppress(OSError):
                    os.utime(self.file)

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()
            os.utime(self.file)

    def save(self) -> None:
        write_atomically(self.file, msgspec.json.encode(self.entry))

    def finish(self) -> None:
        """Keep only what changed."""
        entry, now = self.entry, tree.manifest(self.prefix)
        changed = tree.differing(entry.before, now)
        if not changed and not entry.outside:
            self.discard()
            return
        unchanged = entry.before.keys() - set(changed)
        entry.before = {path: entry.before[path] for path in changed if path in entry.before}
        entry.after = {path: now[path] for path in changed if path in now}
        entry.distributions = distributions(now)
        self.save()
        for path in sorted(unchanged, reverse=True):
            remove = os.rmdir if now[path] == tree.FOLDER else os.remove
            with contextlib.suppress(OSError):
                remove(os.path.join(self.store, path))

    def discard(self) -> None:
        with contextlib.suppress(FileNotFoundError):  # first, so that no journal outlives its files
            os.remove(self.file)
        shutil.rmtree(self.folder, ignore_errors=True)


def _numbers(prefix: str) -> list[int]:
    home = os.path.join(prefix, HOME)
    names = os.listdir(home) if os.path.isdir(home) else []
    return [
        int(name) for name in names if name.isdecimal() and os.path.exists(os.path.join(home, name, "journal.json"))
    ]


def distributions(files: tree.Manifest) -> list[str]:
    """Names with versions, such as h5py-3.1.0."""
    names = []
    for path in files:
        parent, name = posixpath.split(path)
        is_pips = parent.endswith("site-packages") and name.endswith((".dist-info", ".egg-info"))
        if is_pips or (parent == "conda-meta" and name.endswith(".json")):
            names.append(posixpath.splitext(name)[0])
    return sorted(names)


def content_of(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return base64.b64encode(file.read()).decode()
    except FileNotFoundError:
        return None


@contextlib.contextmanager
def locked(prefix: str) -> Iterator[None]:
    try:
        os.makedirs(os.path.join(prefix, HOME), exist_ok=True)
        lock = FileLock(os.path.join(prefix, HOME, "lock"), timeout=0).acquire()
    except Timeout:
        raise InputError(
            _("{folder} is being changed by another accel-doctor. Wait until that ends.", folder=prefix)
        ) from None
    except OSError as error:
        raise InputError(_("{folder} cannot be changed: {error}.", folder=prefix, error=error.strerror)) from None
    with lock:
        yield
