"""A stack as a file for pip or conda."""

import json

from fixes.plan import Stack


def _pip_lines(stack: Stack) -> list[str]:
    return [*([f"--extra-index-url {stack.index}"] if stack.index else []), *stack.requirements]


def _notes(stack: Stack) -> list[str]:
    notes = [f"# NVIDIA driver branch {stack.driver_branch}"] if stack.driver_branch else []
    if stack.conda or any("-cu11" in requirement for requirement in stack.requirements):
        notes.append(
            "# After installing, run `accel-doctor fix` in the environment: it makes the CUDA libraries reachable."
        )
    return notes


def requirements_txt(stack: Stack) -> str:
    header = [f"# Python {stack.python}"] if stack.python else []
    header += [f"# Also needs, from conda-forge: {' '.join(stack.conda)}"] if stack.conda else []
    return "\n".join([*header, *_notes(stack), *_pip_lines(stack)]) + "\n"


def environment_yml(stack: Stack) -> str:
    specs = [f"python={stack.python}" if stack.python else "python", *stack.conda, "pip"]
    pip = [f"      - {json.dumps(line)}" for line in _pip_lines(stack)]
    lines = [*_notes(stack), "name: accel", "channels:", "  - conda-forge", "  - nodefaults", "dependencies:"]
    return "\n".join([*lines, *(f"  - {spec}" for spec in specs), *(["  - pip:", *pip] if pip else [])]) + "\n"
