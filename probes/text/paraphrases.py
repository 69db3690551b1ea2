"""Errors as people retell them, in place of pasting them. Each is only a suspicion."""

from collections.abc import Sequence

from probes.model import quotes
from probes.model.runs import Symptom
from probes.text.prose import Line, pattern

_LONGEST_QUOTE = 200
_NEAR = r"[^\n。]{0,40}?"
_LOST = (
    r"(?:not (?:be )?(?:found|loaded|exist)|n't exist|(?:can ?not|can't|could ?n.t|unable to|fail\w* to) "
    r"(?:find|load|open|locate)"
    r"|missing|in your library path|找不到|缺少|缺失|不存在|未找到)"
)


def _lost(file: str) -> str:
    return rf"(?:{file}){_NEAR}{_LOST}|{_LOST}{_NEAR}(?:{file})"


# The first that matches counts.
_RETOLD = (
    ("driver.missing", _lost(r"libcuda\.so|nvcuda\.dll|libnvidia-ml")),
    ("cudnn.missing", _lost(r"libcudnn|cudnn\w*64_\d")),
    ("cuda.library-missing", _lost(r"lib(?:cudart|cublas|cufft|cusolver|cusparse)|(?:cudart|cublas\w*)64_\d")),
    ("cuda.compiler-missing", _lost(r"\b(?:nvcc|ptxas|libdevice)\b") + r"|(?<!ptx )jit compilation failed"),
    ("windows.runtime-missing", _lost(r"msvcp140|vcruntime140")),
    ("driver.too-old", rf"driver{_NEAR}too (?:old|low)|(?:驱动|驅動).{{0,8}}(?:太|过|過)[低旧舊老]"),
    ("driver.too-old", r"ptx version mismatch|unsupported (?:ptx|driver) version"),
    ("driver.secure-boot", rf"(?:module|driver){_NEAR}(?:key|signature)s?{_NEAR}(?:rejected|refused)"),
    ("driver.nouveau", rf"nouveau{_NEAR}(?:instead|in use|still (?:loaded|running))|(?:uses|using|back to) nouveau"),
    ("driver.unresponsive", rf"nvidia-smi{_NEAR}(?:hang|freez|stuck|卡住|卡死)"),
    (
        "driver.not-loaded",
        rf"driver{_NEAR}(?:gone|disappear|dead|stop\w* working|not load){_NEAR}(?:reboot|restart|kernel|updat|upgrad)"
        rf"|(?:updat|upgrad)\w+ (?:the |my )?kernel{_NEAR}(?:stopped|not|n't) load"
        r"|(?:cannot|can't|couldn't) communicate (?:with|to) the (?:nvidia )?driver"
        r"|nvidia (?:drivers?|(?:kernel )?modules?) (?:is |are |does |do |will )?(?:not|n't|won't) load",
    ),
    (
        "gpu.not-in-build",
        rf"no kernel i|but was built for sm|flash.?attention is not supported on"
        rf"|(?:sm_\d{{2,3}}|(?:capability|cuda) 3\.[057]){_NEAR}"
        r"(?:not (?:compatible|supported)|no longer supported|unsupported|incompatible|不兼容|不支持)"
        rf"|(?:gpu|card|capability){_NEAR}too (?:old|low|new)|(?:显卡|顯卡|顯示卡|算力).{{0,6}}(?:太|过"
        rf"|過)[低旧舊老新]",
    ),
    (
        "gpu.not-passed-through",
        rf"device.plugin{_NEAR}(?:crashloop|fail|error|\bno gpu|not )|could not register device plugin"
        rf"|(?:container|pod)s? (?:can(?:not|'t) (?:see|access)|loses?){_NEAR}(?:gpu|nvidia)"
        r"|loses access to (?:the )?(?:gpu|nvidia)",
    ),
    ("tpu.address-missing", r"\btpus? (?:is |was )?not (?:found|detected)|\bno tpus? (?:is |was )?(?:found|detected)"),
    ("package.abi-mismatch", rf"(?:_cuda|\b_c|_ext)\b{_NEAR}undefined symbol"),
    ("system.library-too-old", rf"\bold glibc|glibc{_NEAR}too (?:old|low)|glibc.{{0,6}}(?:太|过|過)[低旧舊老]"),
    ("package.numpy", r"numpy is not available"),
    (
        "cpu.instructions-missing",
        rf"(?:cpu|processor){_NEAR}(?:not (?:support|have)|n't (?:support|have)|without|no) avx"
        r"|\bavx2? is not support|不支[持援] ?avx",
    ),
    (
        "gpu.out-of-memory",
        r"\b(?:cuda|gpu|vram)\W{1,3}(?:oom|out of memory)|out of vram|(?:显存|顯存)(?:不足|不够|不夠|溢出|爆)|爆显存",
    ),
)


def paraphrase_in(prose: Sequence[Line]) -> Symptom | None:
    for finding, expression in _RETOLD:
        for line in prose:
            if match := pattern(expression).search(line.text):
                start = max(0, match.start() - _LONGEST_QUOTE // 3)
                text = line.text[start : start + _LONGEST_QUOTE].strip("#*` ")
                return Symptom(finding=finding, text=text, source=quotes.log_line(line.number), certain=False)
    return None
