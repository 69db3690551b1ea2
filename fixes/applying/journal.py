"""The record of one `fix`, written before anything changes. A stored format: see docs/privacy.md."""

import base64
import contextlib
import os
import shutil
import threading
from collections.abc import Iterable, Iterator

import msgspec
from filelock import FileLock, Timeout

from fixes.applying import tree
from fixes.applying.files import write_atomically
from fixes.applying.metadata import distributions
from fixes.applying.running import uninterrupted
from probes.errors import InputError
from probes.wording import _
from probes.wording.system_errors import reason_of

FORMAT = 1
HEARTBEAT_SECONDS = 0.25
ANY_DISTRIBUTION = "*"  # of conda's
ON_TRIAL = "?"  # any at all: a trial does not know beforehand what the resolver will bring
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
        self._undo_mark = os.path.join(folder, "undoing")
        # While the run goes on: each path that it has changed, as it left it.
        self.own: dict[str, str | None] = {}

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
        record = cls(prefix, folder, entry)
        entry.undoing = entry.undoing or os.path.exists(record._undo_mark)
        return record

    @contextlib.contextmanager
    def changing(self, expected: Iterable[str]) -> Iterator[None]:
        """Only what changes inside this is the run's own. After a kill, the journal's time says when that ended."""
        start = tree.manifest(self.prefix)
        self._adopt_others_changes(start)
        self.entry.expected = sorted({*self.entry.expected, *expected})
        self.save()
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
            with uninterrupted():
                end = tree.manifest(self.prefix)
                self.own |= {path: end.get(path) for path in tree.differing(start, end)}
            with contextlib.suppress(OSError):
                os.utime(self.file)

    def _adopt_others_changes(self, now: tree.Manifest) -> None:
        """What the user installed between two rounds belongs to the state that undo returns to."""
        before = self.entry.before
        theirs = [path for path in tree.differing(before, now) if path not in self.own]
        tree.forget(theirs, self.store)
        for path in theirs:
            before.pop(path, None)
        before.update({path: now[path] for path in theirs if path in now})
        tree.keep(self.prefix, before.keys() & theirs, now, self.store)

    def mark_as_undoing(self) -> None:
        """By an empty file, since a full disk has no room for a new journal. Without it, undoing still goes on."""
        self.entry.undoing = True
        with contextlib.suppress(OSError), open(self._undo_mark, "wb"):
            pass

    def save(self) -> None:
        write_atomically(self.file, msgspec.json.encode(self.entry))

    def finish(self) -> None:
        """Keep only what the run changed. If that cannot be written, the record stays as it was."""
        whole = self.entry.before
        changed = [path for path, state in self.own.items() if state != whole.get(path)]
        if not changed and not self.entry.outside:
            self.discard()
            return
        finished = msgspec.structs.replace(
            self.entry,
            before={path: whole[path] for path in changed if path in whole},
            after={path: state for path in changed if (state := self.own[path])},
            distributions=distributions(tree.manifest(self.prefix)),
        )
        write_atomically(self.file, msgspec.json.encode(finished))
        self.entry = finished
        tree.forget(whole.keys() - set(changed), self.store)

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
        raise InputError(_("{folder} cannot be changed: {error}.", folder=prefix, error=reason_of(error))) from None
    with lock:
        yield
