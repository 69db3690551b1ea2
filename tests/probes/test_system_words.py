"""A log in which the system speaks Chinese is judged as the same log in English, and quoted as it was written."""

import functools
import time

import pytest

import doctor
from probes.examination.symptoms import symptoms_in
from probes.failures.lacks import lacking
from probes.text import scan
from probes.text.system_words import in_english, phrases
from probes.text.tracebacks import last_chain
from tests import samples
from tests.lab.spellings import wrapped

SITE = "/usr/lib/python3/dist-packages"
LINUX = f'Traceback (most recent call last):\n  File "{SITE}/cv2/__init__.py", line 8, in <module>\nImportError: '
WINDOWS = (
    'Traceback (most recent call last):\n  File "C:\\env\\Lib\\site-packages\\kornia\\io.py", line 8, in <module>\n'
    "ImportError: DLL load failed while importing "
)
ILLEGAL = ("Illegal instruction (core dumped)", "非法指令（核心已转储）", "無效指令 (核心已傾印)")
SEGFAULT = ("Segmentation fault (core dumped)", "段错误 (核心已转储)", "程式記憶體區段錯誤 (核心已傾印)")
KILLED = ("Killed", "已杀死", "強制結束")
NO_FILE = ("No such file or directory", "没有那个文件或目录", "沒有此一檔案或目錄")
NO_LIBRARY = (
    "cannot open shared object file: No such file or directory",
    "无法打开共享对象文件: 没有那个文件或目录",
    "無法開啟共用目的檔: 沒有此一檔案或目錄",
)
NO_START = (
    "A dynamic link library (DLL) initialization routine failed.",
    "动态链接库(DLL)初始化例程失败。",
    "動態連結程式庫 (DLL) 初始化例行程序失敗。",
)
# A log, and what the system says in it: in English, Simplified and Traditional Chinese.
LOGS = {
    "illegal instruction": ("$ python -c 'import tensorflow'\n{}\n", *ILLEGAL),
    "illegal instruction, of old": ("$ python a.py\n{}\n", ILLEGAL[0], "非法指令(吐核)", "不合法的命令 (core dumped)"),
    "illegal instruction, no core": (">>> import tensorflow\n{}\n", "Illegal instruction", "非法指令", "無效指令"),
    "segmentation fault": ("$ python a.py\n{}\n", *SEGFAULT),
    "a crash on a Radeon": ("Radeon RX 6700 XT, ROCm 5.4\n$ python a.py\n{}\n", *SEGFAULT),
    "aborted": ("$ python a.py\n{}\n", "Aborted", "已放弃", "中止"),
    "killed": ("$ python a.py\n{}\n", *KILLED),
    "killed in a script": ("a.sh: line 4:  894 {}                  python a.py\n", *KILLED),
    "floating point": ("$ python a.py\n{}\n", "Floating point exception", "浮点数例外", "浮點數例外"),
    "bus error": (
        "a.sh: {} python a.py\n",
        "line 4: 894 Bus error (core dumped)",
        "第 4 行： 894 总线错误               （核心已转储）",
        "列 4: 894 匯流排錯誤         (核心已傾印)",
    ),
    "bash": ("bash: nvidia-smi{}\n", ": command not found", "：未找到命令", "：指令找不到"),
    "sudo": ("sudo: nvcc{}\n", ": command not found", "：找不到命令", "：找不到指令"),
    "Ubuntu": (
        "{}\nsudo apt install nvidia-utils-535\n",
        "Command 'nvidia-smi' not found, but can be installed with:",
        "找不到命令 “nvidia-smi”，但可以通过以下软件包安装它：",
        "nvidia-smi：無此指令",
    ),
    "no file": ("cat: /proc/driver/nvidia/version: {}\n", *NO_FILE),
    "no file, beside a healthy card": (
        samples.SMI_TABLE + "\nls: {}\n",
        "cannot access 'a': No such file or directory",
        "无法访问 'a': 没有那个文件或目录",
        "無法存取 'a': 沒有此一檔案或目錄",
    ),
    "no header": (
        "a.c:1:10: {}\nERROR: Failed building wheel for pycuda\n",
        "fatal error: Python.h: No such file or directory",
        "致命错误：Python.h：没有那个文件或目录",
        "嚴重錯誤：Python.h：沒有此一檔案或目錄",
    ),
    "a killed compiler": ("g++: fatal error: {} signal terminated program\nFailed building wheel for mmcv\n", *KILLED),
    "permission": ("Unable to open /dev/kfd read-write: {}\n", "Permission denied", "权限不够", "拒絕不符權限的操作"),
    "busy": ("open(/dev/accel0): {}\n", "Device or resource busy", "设备或资源忙", "裝置或系統資源忙碌中"),
    "no device": ("modprobe: ERROR: could not insert 'nvidia': {}\n", "No such device", "没有那个设备", "沒有此一裝置"),
    "secure boot": (
        "modprobe: ERROR: could not insert 'nvidia': {}\n",
        "Key was rejected by service",
        "键值被服务所拒绝",
        "鍵值被服務所拒絕",
    ),
    "cuDNN": ("ImportError: libcudnn.so.8: {}\n", *NO_LIBRARY),
    "the driver's link": ("Could not load library libcudnn_cnn_infer.so.8. Error: libcuda.so: {}\n", *NO_LIBRARY),
    "a system library": (LINUX + "libGL.so.1: {}\n", *NO_LIBRARY),
    "a system library, with no traceback": ("libGL.so.1: {}\n", *NO_LIBRARY),
    "a cut file": (LINUX + SITE + "/cv2/cv2.so: {}\n", "file too short", "文件过短", "檔案太小"),
    "an executable stack": (
        "ImportError: libtorch_cpu.so: {}\n",
        "cannot enable executable stack as shared object requires: Invalid argument",
        "无法启用共享目标需要的可执行栈: 无效的参数",
        "無法開啟可執行堆疊做為共用物件: 不適用的引數",
    ),
    "no module": (
        WINDOWS + "_C: {}\n",
        "The specified module could not be found.",
        "找不到指定的模块。",
        "找不到指定的模組。",
    ),
    "no procedure": (WINDOWS + "_C: {}\n", "The specified procedure could not be found.", *["找不到指定的程序。"] * 2),
    "TensorFlow's DLL": ("DLL load failed while importing _pywrap_tensorflow_internal: {}\n", *NO_START),
    "ONNX Runtime's DLL": ("DLL load failed while importing onnxruntime_pybind11_state: {}\n", *NO_START),
    "PyTorch's DLL": (
        'OSError: [WinError 1114] {} Error loading "C:\\c10.dll" or one of its dependencies.\n',
        *NO_START,
    ),
    "cmd": (
        "'nvidia-smi' {}\n",
        "is not recognized as an internal or external command",
        "不是内部或外部命令，也不是可运行的程序",
        "不是內部或外部命令、可執行的程式或批次檔。",
    ),
    "PowerShell": (
        "nvcc : {}\n",
        "The term 'nvcc' is not recognized as the name of a cmdlet, function, script file, or operable program.",
        '无法将"nvcc"项识别为 cmdlet、函数、脚本文件或可运行程序的名称。',
        "無法辨識 'nvcc' 詞彙是否為 Cmdlet、函數、指令檔或可執行程式的名稱。",
    ),
    "a dialog": (
        "{}\n",
        "The code execution cannot proceed because cudnn64_8.dll was not found.",
        "由于找不到cudnn64_8.dll，无法继续执行代码。",
        "程式碼執行無法繼續，因為找不到 cudnn64_8.dll。",
    ),
    "an old dialog": (
        "{}\n",
        "The program can't start because cudart64_80.dll is missing from your computer.",
        "无法启动此程序，因为计算机中丢失 cudart64_80.dll。",
        "程式無法啟動，因為您的電腦遺失 cudart64_80.dll。",
    ),
}


def verdict(report):
    findings = [(one.id, one.severity, one.certain, one.title) for one in report.findings]
    return findings, report.exit_code, report.plan, report.ask, report.snapshot.log.fatal is None


@functools.cache
def in_the_original(name):
    log, english, *_chinese = LOGS[name]
    return doctor.explain(log.replace("{}", english))


@pytest.mark.parametrize("script", [2, 3])
@pytest.mark.parametrize("name", LOGS)
def test_a_log_is_judged_as_in_english_and_quoted_as_written(name, script):
    log, english, said = LOGS[name][0], LOGS[name][1], LOGS[name][script]
    text = log.replace("{}", said)
    report, original = doctor.explain(text), in_the_original(name)
    assert verdict(report) == verdict(original)
    if english in repr(original):
        quoted = repr((report.snapshot, report.findings))
        assert " ".join(said.replace("“", '"').replace("”", '"').split()) in quoted
    assert english not in repr(report.snapshot)


def test_every_wording_is_read_however_it_is_wrapped():
    for phrase in phrases():
        english = phrase.english.format(name="nvcc", dll="a.dll")
        for wording in (*phrase.simplified, *phrase.traditional):
            said = wording.format(name="nvcc", dll="a.dll")
            assert in_english(said) == english
            assert in_english(said[:2] + "\n" + said[2:]) == english + "\n"


def test_a_wrapped_message_keeps_its_line():
    log = "第一行\n" + wrapped("ImportError: libcudnn.so.8: " + NO_LIBRARY[1], 32).rstrip() + "\n" + ILLEGAL[2]
    found = {symptom.finding: symptom.source for symptom in scan.scan([log]).symptoms}
    assert found == {"cudnn.missing": "line 2", "cpu.instructions-missing": "line 4"}


@pytest.mark.parametrize(
    "sentence",
    [
        "我已放弃旧的环境",
        "已放弃 conda，改用 venv",
        "旧的进程已杀死",
        "已杀死 3 个进程",
        "计划：终止旧的任务",
        "按下按鈕就會強制結束",
        "中止之後再跑一次就好了",
        "說明：無效指令會被略過",
        "機器人會略過不合法的命令",
        "脚本会过滤非法指令",
        "请看这段错误",
    ],
)
def test_a_persons_own_sentence_is_left_alone(sentence):
    assert in_english(sentence) == sentence
    report = doctor.explain(sentence + "\n")
    assert not report.findings and not report.snapshot.log.fatal


@pytest.mark.parametrize(
    ("sentence", "finding"),
    [
        ("导入 tensorflow 时提示非法指令，怎么办", "cpu.instructions-missing"),
        ("nvidia-smi：未找到命令，怎么办", "driver.missing"),
        ("一開就說找不到 zlibwapi.dll", "cudnn.zlib-missing"),
    ],
)
def test_a_person_may_say_what_was_printed(sentence, finding):
    cause = doctor.explain(sentence + "\n").root_cause
    assert cause.id == finding and cause.evidence[0].text == sentence


def test_a_long_line_is_quoted_at_its_message():
    [symptom] = scan.scan([f"a: {NO_FILE[1]} " * 200 + "ImportError: libcudnn.so.8: " + NO_LIBRARY[1]]).symptoms
    assert "libcudnn.so.8: 无法打开共享对象文件" in symptom.text


def test_the_first_chinese_may_come_late_in_a_log():
    log = "step 1\n" * (scan.BLOCK // 6) + ILLEGAL[1] + "\n"
    assert doctor.explain(log).root_cause.evidence[0].text == ILLEGAL[1]


@pytest.mark.parametrize(("script", "encoding"), [(1, "gbk"), (2, "big5")])
def test_a_log_may_be_saved_in_the_systems_code_page(script, encoding):
    log = f"$ python -c 'import tensorflow'\n{ILLEGAL[script]}\n"
    assert doctor.explain(log.encode(encoding)).root_cause.evidence[0].text == ILLEGAL[script]


def test_a_live_imports_output_is_read_too():
    [symptom] = symptoms_in("ImportError: libcudnn.so.8: " + NO_LIBRARY[2], "program")
    assert symptom.finding == "cudnn.missing" and NO_LIBRARY[2] in symptom.text
    assert lacking(last_chain(LINUX + "libGL.so.1: " + NO_LIBRARY[1])[-1]).wanted == "libGL.so.1"


@pytest.mark.parametrize("filler", ["找不到" + "a" * 90, "项识别为无法将" + "a" * 400, "已杀死", "已杀" + " " * 50])
def test_near_misses_take_no_long_search(filler):
    started = time.process_time()
    in_english(filler * (50_000 // len(filler)))
    assert time.process_time() - started < 1
