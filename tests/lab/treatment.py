"""A sick environment, and ways to run fix and undo on it."""

from fixes.applying import tree


def contents(env):
    states = tree.manifest(str(env.prefix))
    return {
        path: (state, state.startswith("file") and (env.prefix / path).read_bytes()) for path, state in states.items()
    }


def make_sick(env):
    env.install("keras-toy", "1.0", ["gear>=2"])
    return env.install("gear", "1.0", files={"gear/__init__.py": "version = 1", "gear/old.py": ""})


def fix(machine, env, *flags):
    return machine.run("fix", "--python", env.python, *flags)


def undo(machine, env):
    return machine.run("undo", "--python", env.python, "--yes")


def replace_uv(machine, uv, on_change):
    """The real uv, except for the command that changes the environment."""
    (machine.bin / "uv").unlink()
    machine.program("uv", f'case "$*" in *--compile-bytecode*) {on_change};; esac\nexec {uv} "$@"')
