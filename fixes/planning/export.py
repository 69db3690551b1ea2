"""A stack as a file for pip or conda. Its comments are English: older pips read a file in the system's encoding."""

import json

from fixes.plan import Stack


def _pip_lines(stack: Stack) -> list[str]:
    if stack.index:
        return [f"--extra-index-url {stack.index}", *stack.requirements]
    return list(stack.requirements)


def _notes(stack: Stack) -> list[str]:
    notes = []
    if stack.driver_branch:
        notes.append(f"NVIDIA driver branch {stack.driver_branch}")
    if stack.conda or any("-cu11" in requirement for requirement in stack.requirements):
        notes.append(
            "After installing, run `accel-doctor fix` in the environment: it makes the CUDA libraries reachable."
        )
    return notes


def _file(notes: list[str], lines: list[str]) -> str:
    comments = [f"# {note}" for note in notes]
    return "\n".join(comments + lines) + "\n"


def requirements_txt(stack: Stack) -> str:
    notes = [f"Python {stack.python}"] if stack.python else []
    if stack.conda:
        notes.append("Also needs, from conda-forge: " + " ".join(stack.conda))
    return _file(notes + _notes(stack), _pip_lines(stack))


def environment_yml(stack: Stack) -> str:
    python = f"python={stack.python}" if stack.python else "python"
    lines = ["name: accel", "channels:", "  - conda-forge", "  - nodefaults", "dependencies:"]
    lines += [f"  - {spec}" for spec in (python, *stack.conda, "pip")]
    if for_pip := _pip_lines(stack):
        lines.append("  - pip:")
        lines += [f"      - {json.dumps(line)}" for line in for_pip]
    return _file(_notes(stack), lines)
