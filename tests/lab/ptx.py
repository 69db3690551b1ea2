"""Executes the few PTX instructions that our kernels use, one thread after another."""

import itertools
import re
import struct

_FORMATS = {"u32": "<I", "u64": "<Q", "f32": "<f"}
_ARITHMETIC = {
    "mov": lambda a: a,
    "cvta": lambda a: a,
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "shl": lambda a, b: a << b,
    "mad": lambda a, b, c: a * b + c,
    "fma": lambda a, b, c: a * b + c,
}


def launch(source, kernel, grid, block, values, memory):
    """`memory` is a bytearray, and an address is an offset in it."""
    header, body = re.search(rf"\.entry {kernel}\((.*?)\)\s*{{(.*?)\n}}", source, re.DOTALL).groups()
    parameters = dict(zip(re.findall(r"\.param \.\w+ (\w+)", header), values, strict=True))
    lines = [line.strip().rstrip(";") for line in body.splitlines() if line.strip() and ".reg" not in line]
    for place in itertools.product(*map(range, (*grid, *block))):
        names = ("%ctaid.x", "%ctaid.y", "%tid.x", "%tid.y", "%ntid.x", "%ntid.y")
        _run_thread(lines, parameters, dict(zip(names, (*place, *block), strict=True)), memory)


def _run_thread(lines, parameters, registers, memory):
    at = 0
    while True:
        line, at = lines[at], at + 1
        if guard := re.match(r"@(!?)(%\w+) ", line):
            if registers[guard[2]] == bool(guard[1]):
                continue
            line = line[guard.end() :]
        if line == "ret":
            return
        if line.startswith("bra "):
            at = lines.index(f"{line[4:]}:")
        elif not line.endswith(":"):
            _execute(line, parameters, registers, memory)


def _execute(line, parameters, registers, memory):
    def value(operand):
        if operand.startswith("0f"):
            return struct.unpack(">f", bytes.fromhex(operand[2:]))[0]
        return registers[operand] if operand.startswith("%") else int(operand)

    instruction, first, *rest = re.split(r"[\s,\[\]]+", line.strip("]"))
    operation, *modes, kind = instruction.split(".")
    if operation == "ld" and modes == ["param"]:
        registers[first] = parameters[rest[0]]
    elif operation == "ld":
        registers[first] = struct.unpack_from(_FORMATS[kind], memory, value(rest[0]))[0]
    elif operation in ("st", "red"):
        before = struct.unpack_from(_FORMATS[kind], memory, value(first))[0] if operation == "red" else 0
        struct.pack_into(_FORMATS[kind], memory, value(first), before + value(rest[0]))
    elif operation == "setp":
        left, right = map(value, rest)
        registers[first] = {"ge": left >= right, "eq": left == right}[modes[0]]
    else:
        result = _ARITHMETIC[operation](*map(value, rest))
        bits = 64 if "wide" in modes else int(kind[1:])
        registers[first] = result if kind == "f32" else result % 2**bits
