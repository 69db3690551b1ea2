"""A synthetic snapshot for every finding that a traceback raises."""

from msgspec.structs import replace

from probes.model.failures import Failure, Frame, Party, ProgramRun
from probes.model.modules import Shadow

OLD, NEW = Party(name="gensim", version="4.3.2"), Party(name="scipy", version="1.17.1")


def failure_cases(sound):
    def failing(**facts):
        failure = Failure(error="ImportError: no", exception="ImportError", **facts)
        return replace(sound, program=ProgramRun(ending="failed", failure=failure))

    return {
        "package.api-mismatch": failing(lack="name", wanted="scipy.linalg.triu", asker=OLD, provider=NEW),
        "system.library-missing": failing(lack="library", wanted="libgomp.so.1", asker=OLD),
        "system.library-too-old": failing(lack="library-version", wanted="GLIBC_2.38", asker=OLD, library="libc.so.6"),
        "python.wrong-environment": failing(lack="module", wanted="gensim", other_python="/usr/bin/python3"),
        "note.program-error": failing(is_deliberate=True, frames=(Frame(path="train.py", line=3),)),
        "package.shadowed": replace(
            sound, shadows=(Shadow(module="scipy", path="/work/scipy.py", route="folder", hides=NEW, is_unusable=True),)
        ),
    }
