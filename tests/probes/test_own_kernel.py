"""Our PTX and our calls to the driver.

The tests of NVIDIA's own files are opt-in: ACCEL_DOCTOR_NVIDIA_FILES names a folder that holds cuda.h and any number of
libcuda.so.VERSION and libnvidia-ptxjitcompiler.so.VERSION. docs/hardware.md says where to get them.
"""

import ctypes
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from elftools.elf.elffile import ELFFile

from probes.agent.ask_driver import ATTRIBUTES
from probes.agent.workloads import cuda, cuda_driver, cuda_memory
from tests.lab import ptx
from tests.lab.tools import tool

SOURCE = Path(cuda_driver.KERNELS).read_text()
FILES = Path(os.environ.get("ACCEL_DOCTOR_NVIDIA_FILES", ""))
opt_in = pytest.mark.skipif(not FILES.name, reason="opt in with ACCEL_DOCTOR_NVIDIA_FILES")
ARCHITECTURES = (20, 21, 30, 35, 37, 50, 52, 60, 61, 70, 75, 80, 86, 87, 89, 90, 100, 103, 120, 121)
RANGES = {390: (20, 70), 470: (30, 86), 535: (50, 90), 550: (50, 90), 575: (50, 121), 595: (75, 121)}
COMPILE = """
import ctypes, sys
jit, source = ctypes.CDLL(sys.argv[1]), sys.stdin.buffer.read()
for architecture in sys.argv[2:]:
    compiler, size, log = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.create_string_buffer(1 << 16)
    jit.nvPTXCompilerCreate(ctypes.byref(compiler), ctypes.c_size_t(len(source)), source)
    if jit.nvPTXCompilerCompile(compiler, 1, (ctypes.c_char_p * 1)(b"--gpu-name=sm_" + architecture.encode())):
        jit.nvPTXCompilerGetErrorLog(compiler, log)
        sys.exit(f"sm_{architecture}: {log.value}")
    jit.nvPTXCompilerGetCompiledProgramSize(compiler, ctypes.byref(size))
    code = ctypes.create_string_buffer(size.value)
    jit.nvPTXCompilerGetCompiledProgram(compiler, code)
    print(*(name for name in ("multiply", "fill", "verify") if b".text." + name.encode() in code.raw))
"""


def test_the_ptx_multiplies_in_slices_and_writes_nothing_else():
    size, area = 5, 4 * 5 * 5
    left, right = numpy.random.default_rng(0).uniform(-1, 1, (2, size, size)).astype("float32")
    memory = bytearray(left.tobytes() + right.tobytes() + bytes(2 * area))
    for first_row in (0, 4):
        ptx.launch(SOURCE, "multiply", (2, 2), (3, 2), (0, area, 2 * area, size, first_row), memory)
    result = numpy.frombuffer(memory, "float32", offset=2 * area).reshape(2, size, size)
    assert numpy.allclose(result[0], left @ right, atol=1e-6) and not result[1].any()


@pytest.mark.parametrize(("first", "step"), cuda_memory.PATTERNS)
def test_the_ptx_counts_the_words_that_changed(first, step):
    memory, values = bytearray(8 + 4 * 12), (8, first % 2**32, step % 2**32)
    ptx.launch(SOURCE, "fill", (3, 1), (4, 1), values, memory)
    assert struct.unpack_from("<12I", memory, 8) == tuple((first + index * step) % 2**32 for index in range(12))
    memory[8] ^= 1
    memory[-1] ^= 128
    ptx.launch(SOURCE, "verify", (3, 1), (4, 1), (*values, 0), memory)
    assert struct.unpack_from("<Q", memory) == (2,)


def nvidias(name):
    found = sorted(FILES.glob(f"{name}.so.*.*"))
    assert found, f"no {name} in {FILES}"
    return found


@opt_in
def test_each_drivers_jit_compiles_it_for_each_of_its_architectures():
    for jit in nvidias("libnvidia-ptxjitcompiler"):
        oldest, newest = RANGES[int(jit.name.split(".")[2])]
        targets = [str(number) for number in ARCHITECTURES if oldest <= number <= newest]
        done = subprocess.run(
            [sys.executable, "-c", COMPILE, jit, *targets], input=SOURCE, capture_output=True, text=True
        )
        assert (done.stdout, done.stderr) == ("multiply fill verify\n" * len(targets), ""), jit.name


@opt_in
def test_each_driver_exports_every_call():
    for library in nvidias("libcuda"):
        with library.open("rb") as file:
            exported = {symbol.name for symbol in ELFFile(file).get_section_by_name(".dynsym").iter_symbols()}
        assert set(cuda_driver.SIGNATURES) <= exported, library.name


@opt_in
def test_every_signature_and_constant_is_that_of_cuda_h():
    """The compiler judges: each parameter's size, whether it is a pointer, and the size of what it points to."""
    header = subprocess.check_output([tool("gcc"), "-E", "-P", "-x", "c", FILES / "cuda.h"], text=True)
    claims = [
        f"CUDA_ERROR_OUT_OF_MEMORY == {cuda_driver.OUT_OF_MEMORY}",
        f"CU_DEVICE_ATTRIBUTE_INTEGRATED == {cuda.INTEGRATED}",
    ]
    errors = ("CALL_REQUIRES_NEWER_DRIVER", "DEVICE_UNAVAILABLE", "JIT_COMPILER_NOT_FOUND", "JIT_COMPILATION_DISABLED")
    claims += [f"CUDA_ERROR_{name} == {code}" for name, code in zip(errors, cuda_driver.SKIPPING, strict=True)]
    attributes = ["COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR", "MULTIPROCESSOR_COUNT"]
    attributes += ["CLOCK_RATE", "MEMORY_CLOCK_RATE", "GLOBAL_MEMORY_BUS_WIDTH"]
    claims += [
        f"CU_DEVICE_ATTRIBUTE_{name} == {code}" for name, code in zip(attributes, ATTRIBUTES.values(), strict=True)
    ]
    for name, ours in cuda_driver.SIGNATURES.items():
        # The header renames this one to its _v2, which driver 390 lacks. The two take the same.
        declared = name + "_v2" if name == "cuDevicePrimaryCtxRelease" else name
        parameters = re.search(rf"CUresult {declared}\(([^)]*)\);", header)[1].split(",")
        theirs = [re.sub(r"\w+$", "", parameter.strip()) for parameter in parameters if parameter != "void"]
        for own, kind in zip(ours, theirs, strict=True):
            is_pointer = own in (ctypes.c_void_p, ctypes.c_char_p) or hasattr(own, "contents")
            claims.append(f"sizeof({kind}) == {ctypes.sizeof(own)}")
            claims.append(f"(__builtin_classify_type(({kind})0) == 5) == {int(is_pointer)}")
            if hasattr(own, "contents"):
                claims.append(f"sizeof(*({kind})0) == {ctypes.sizeof(own._type_)}")
    source = '#include "cuda.h"\n' + "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    done = subprocess.run(
        ["gcc", "-fsyntax-only", "-I", FILES, "-x", "c", "-"], input=source, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
