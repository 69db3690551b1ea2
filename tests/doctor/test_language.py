"""Simplified and Traditional Chinese: which is spoken, how it is laid out, and reading it back."""

import io
import itertools
import os
import plistlib
import re
import subprocess
import sys
import unicodedata

import msgspec
import pytest

import doctor
from doctor.commands import console, language
from doctor.render.reply import reply_text
from doctor.render.screen import Screen
from doctor.render.table import Table
from doctor.render.text import report_text
from doctor.rules import RULES
from doctor.workflows.diagnosis import assessed, diagnose
from probes.machine.language import system_language
from probes.text.language import LanguageWatch, language_of
from probes.wording import _, speaking
from probes.wording.rewording import reworded
from tests import samples
from tests.cases import CASES, SOUND
from tests.lab.machine import DOCTOR, GT730, run_installed

CHINESE = ["zh-CN", "zh-TW"]
ENGLISH_SENTENCE = re.compile(r"(?:\b[a-z]+ ){5}")
NO_CUDNN = "ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory\n"


def cells(line):
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in line)


def screen_in(tongue, snapshot, width=80):
    with speaking(tongue):
        return report_text(assessed(diagnose(snapshot).report), Screen(width=width))


def system(**variables):
    return {**os.environ, "LC_MESSAGES": "", **variables}


@pytest.fixture
def ticket(tmp_path):
    (tmp_path / "ticket.txt").write_text(NO_CUDNN)
    return tmp_path / "ticket.txt"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "en"),
        ({"LANG": "zh_CN.GBK"}, "zh-CN"),
        ({"LANG": "zh_SG.UTF-8"}, "zh-CN"),
        ({"LANG": "zh_HK"}, "zh-TW"),
        ({"LANG": "zh-Hans-HK"}, "zh-CN"),
        ({"LANG": "zh_TW.UTF-8", "LC_ALL": ""}, "zh-TW"),
        ({"LANG": "zh_TW.UTF-8", "LC_MESSAGES": "en_US.UTF-8"}, "en"),
        ({"LANG": "en_US.UTF-8", "LC_CTYPE": "zh_CN.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": "en:zh_CN"}, "en"),
        ({"LANG": "ja_JP.UTF-8", "LANGUAGE": "ja:zh_TW:en"}, "zh-TW"),
        ({"LC_ALL": "C", "LANGUAGE": "zh_CN"}, "en"),
        ({"LANG": "de_DE.UTF-8"}, "en"),
    ],
)
def test_the_systems_language_comes_from_its_variables(variables, expected):
    assert system_language(variables, "linux") == expected


def test_a_mac_with_no_variables_has_its_preferences(tmp_path):
    file, home = tmp_path / "Library/Preferences/.GlobalPreferences.plist", {"HOME": str(tmp_path)}
    assert system_language(home, "darwin") == "en"
    file.parent.mkdir(parents=True)
    file.write_bytes(plistlib.dumps({"AppleLanguages": ["ja-JP", "zh-Hant-TW", "en"]}, fmt=plistlib.FMT_BINARY))
    assert system_language(home, "darwin") == "zh-TW"
    assert system_language({**home, "LANG": "en_US.UTF-8"}, "darwin") == "en"
    file.write_bytes(b"bplist00 cut")
    assert system_language(home, "darwin") == "en"


def test_json_and_pips_files_do_not_follow_the_system(machine, ticket, monkeypatch):
    monkeypatch.setenv("LC_MESSAGES", "zh_CN.UTF-8")
    assert "方案" in machine.run("explain", ticket).out
    assert "Plan" in machine.run("explain", ticket, "--lang", "en").out
    english = machine.run("explain", ticket, "--format", "json")
    chinese = machine.run("--lang=zh_TW", "explain", ticket, "--format", "json")
    assert english.out.isascii() and not chinese.json["findings"][0]["title"].isascii()
    assert (chinese.roots, chinese.json["snapshot"]) == (english.roots, english.json["snapshot"])
    pins = machine.run("plan", "--gpu", "10de:1287", "--format", "requirements", "--lang", "zh-CN")
    assert "# NVIDIA driver" in pins.out and pins.out.isascii()


def test_lang_after_the_dashes_is_the_programs(machine, env):
    answer = machine.run("check", "--quick", "--python", env.python, "--", "python", "-c", "", "--lang", "zh-CN")
    assert "No fault found" in answer.out


@pytest.mark.parametrize(
    ("asked", "encoding", "shown"),
    [
        ("zh-CN", "gbk", "zh-CN"),
        ("zh-TW", "gbk", "zh-TW"),
        ("zh-TW", "cp950", "zh-TW"),
        ("zh-CN", "cp950", "zh-TW"),
        ("zh-TW", "gb2312", "zh-CN"),
        *((asked, encoding, "en") for asked in CHINESE for encoding in ("ascii", "cp1252", "cp932", "euc_jp", "cp949")),
    ],
)
def test_a_console_gets_what_it_can_show(monkeypatch, asked, encoding, shown):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    with speaking("en"):
        language.begin(["check", "--lang", asked])
    assert language.for_result("text", None) == shown
    assert language.for_result("text", "report.txt") == language.for_result("html", None) == asked


def test_linuxs_text_console_has_no_chinese_font(monkeypatch):
    monkeypatch.setenv("LC_MESSAGES", "zh_CN.UTF-8")
    monkeypatch.setenv("TERM", "linux")
    reader, writer = os.openpty()
    with open(reader), open(writer, "w", encoding="utf-8") as terminal, speaking("en"):
        monkeypatch.setattr(sys, "stdout", terminal)
        language.begin(["check"])
        assert (language.for_result("text", None), language.for_result("markdown", None)) == ("en", "zh-CN")


@pytest.mark.parametrize(
    ("locale", "encoding", "word"), [("zh_CN.GBK", "gbk", "显卡"), ("zh_TW.Big5", "big5", "顯示卡")]
)
def test_a_legacy_console_gets_every_character(locale, encoding, word):
    command = [*DOCTOR, "plan", "--gpu", "10de:0f02"]
    shown = subprocess.run(command, env=system(LANG=locale, PYTHONIOENCODING=encoding), capture_output=True).stdout
    assert word in shown.decode(encoding) and "?" not in shown.decode(encoding)


def test_a_complaint_is_readable_where_only_the_document_is_chinese():
    words = ("explain", "absent.txt", "--lang", "zh-CN", "--format", "html")
    answer = run_installed(*words, env=system(PYTHONIOENCODING="ascii"))
    assert answer.code == 2 and answer.err.isascii() and "no such file" in answer.err.lower()


@pytest.mark.parametrize("words", [("--lang", "zh-CN", "--help"), ("fleet", "--help", "--lang", "zh-TW")])
def test_help_is_translated_and_fits(words):
    lines = [line for line in run_installed(*words).out.splitlines() if not line.startswith("  accel-doctor ")]
    assert lines[0].startswith("用法：accel-doctor") and max(map(cells, lines)) <= 80
    assert not re.search(r"Show|Options|[Dd]efault", "".join(lines))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["chek"], "没有 'chek' 这个命令。你是指 'check' 吗？"),
        (["check", "--qick"], "没有这个选项：--qick"),
        (["check", "--timeout", "soon"], "'--timeout' 的值无效：'soon' 不是有效的 float 值。"),
        (["check", "--format", "pdf"], "'pdf' 不是 'text', 'json', 'markdown', 'html' 之一。"),
        (["check", "--framework", "z"], "'z' 不是 ctranslate2, cupy, jax,"),
        (["explain"], "缺少参数"),
        (["explain", "absent.txt"], "absent.txt：没有这个文件或文件夹。"),
    ],
)
def test_wrong_usage_is_told_in_the_language(machine, words, said):
    answer = machine.run("--lang", "zh-CN", *words)
    assert answer.code == 2 and said in answer.err and "Error" not in answer.err


def test_an_unknown_language_is_refused(machine):
    answer = machine.run("check", "--lang", "fr")
    assert answer.code == 2 and "'fr' is not one of en, zh-CN, zh-TW" in answer.err


@pytest.mark.parametrize(("typed", "agrees"), [("ｙ\n", True), ("是\n", True), ("好像\n否\n", False), ("\n", False)])
def test_a_question_takes_a_chinese_keyboards_answer(monkeypatch, typed, agrees):
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    assert console.agreed("?", yes=False) is agrees


@pytest.mark.parametrize("tongue", CHINESE)
def test_every_page_is_translated(tongue):
    with speaking(tongue):
        pages = {rule.id: f"{rule.title} {rule.page}" for rule in RULES.values()}
    quoted = r"[\"“「][^\"”」]*[\"”」]"  # another program's message
    assert [name for name, page in pages.items() if ENGLISH_SENTENCE.search(re.sub(quoted, "", page))] == []


def test_only_a_latin_name_is_set_off_with_spaces():
    with speaking("zh-CN"):
        steps = [_("Install {packages}.", packages=name) for name in ("h5py", _("the package"))]
    assert steps == ["安装 h5py。", "安装该软件包。"]


def test_lines_break_between_characters_and_not_inside_a_name():
    text = "请先删除旧的环境，然后运行 --new-env 并检查 /home/张三/venv/lib 里的 nvidia-driver-470。" * 3
    for width in range(24, 60):
        lines = Screen(width=width).wrapped(text, "  1. ")
        assert max(map(cells, lines)) <= width and "".join(lines).replace(" ", "") == "1." + text.replace(" ", "")
        assert not any(line.strip()[0] in "，。" for line in lines)
        for name in ("--new-env", "/home/张三/venv/lib", "nvidia-driver-470"):
            assert sum(line.count(name) for line in lines) == 3


def test_a_tables_columns_align_by_cells():
    lines = Screen(width=40).table(Table(headers=("名稱", "v"), rows=[("顯示記憶體" * 6, "v"), ("cpu", "v")]))
    assert len({cells(line.partition("v")[0]) for line in lines if "v" in line}) == 1 and max(map(cells, lines)) <= 40


def verdict(report):
    return [(f.id, f.severity, f.caused_by) for f in report.findings], report.exit_code, len(report.remarks)


@pytest.mark.parametrize(("name", "tongue"), list(zip([*CASES, *SOUND], itertools.cycle(CHINESE))))
def test_a_chinese_screen_fits_and_is_read_back_as_the_english_one(name, tongue):
    snapshot = (CASES | SOUND)[name]
    screen = screen_in(tongue, snapshot)
    assert max(cells(line) for line in screen.splitlines() if not line.startswith(" " * 7)) <= 80
    read, english = doctor.explain(screen), doctor.explain(screen_in("en", snapshot))
    assert verdict(read) == verdict(english)
    assert all(text.isascii() for text in (*(finding.title for finding in read.findings), *read.remarks))


@pytest.mark.parametrize(("written", "read"), [("zh-TW", "en"), ("en", "zh-CN"), ("zh-CN", "zh-TW")])
def test_a_pasted_screens_own_title_is_said_in_the_readers_language(written, read):
    snapshot = CASES["gpu.not-in-build"]
    with speaking(read):
        assert (
            doctor.explain(screen_in(written, snapshot, 50)).root_cause.title
            == diagnose(snapshot).report.root_cause.title
        )


def test_words_that_are_no_message_are_not_reworded():
    with speaking("zh-CN"):
        assert reworded("ctranslate2, torch") is reworded("nope.txt") is reworded("") is None
    screen = "目标：CUDA\n\ndriver.nouveau\n  某个旧版本的说法 和 别的话。\n"
    assert doctor.explain(screen).root_cause.title == str(RULES["driver.nouveau"].title)


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_a_report_replays_in_another_language(machine, env, tmp_path, form):
    env.tensorflow()
    machine.nvidia(GT730, driver="470.256.02")
    file = tmp_path / "report"
    machine.run("report", "--quick", "--python", env.python, "--format", form, "--lang", "zh-TW", "-o", file)
    replayed = machine.run("explain", file, "--format", "json")
    assert replayed.json["findings"] == machine.quick(env).json["findings"] != []
    assert "驱动" in machine.run("explain", file, "--lang", "zh-CN").out
    assert form != "html" or '<html lang="zh-TW">' in file.read_text()
    assert form == "json" or machine.run("explain", file, "--format", "reply").out.startswith("感謝您的回報。")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NO_CUDNN, "en"),
        (f"装完显卡驱动以后就这样了\n{samples.CUDNN_LOG}", "zh-CN"),
        (f"{samples.CUDNN_LOG}\n請問該怎麼辦？", "zh-TW"),
        (f"报错：\n{NO_CUDNN}", "zh-CN"),
        (
            f"- [x] I have searched the issues\n### What happened?\n一直跑不起來，顯示卡是 940MX\n{NO_CUDNN}",
            "zh-TW",
        ),
        ("$ python -c 'import tensorflow'\n無效指令 (核心已傾印)\n", "zh-TW"),
        ("Hi, I get this on import:\nImportError: DLL load failed: 找不到指定的模块。\n", "en"),
        ("It fails on my laptop:\n非法指令 (核心已转储)\n", "en"),
        (f'  File "C:\\Users\\欧阳小明\\桌面\\训练模型.py", line 1\n{NO_CUDNN}', "en"),
        (f"It stopped working.\n{NO_CUDNN}\n张三", "en"),
        (f"GPUが認識されません。環境構築の方法を教えてください。\n{NO_CUDNN}", "en"),
    ],
)
def test_a_tickets_language_is_its_authors(text, expected):
    assert language_of(text) == expected


def test_the_author_may_write_below_a_long_log():
    watch = LanguageWatch()
    for block in ["step 1\n" * 40_000] * 3 + ["請問該怎麼辦？\n"]:
        watch.noted(block)
    assert watch.language() == "zh-TW"


def test_each_ticket_is_answered_in_its_own_language(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_MESSAGES", "zh_CN.UTF-8")
    folder = tmp_path / "tickets"
    folder.mkdir()
    for name, words in {"cn": "请问这个怎么办？", "en": "What do I do?", "tw": "請問這個怎麼辦？"}.items():
        (folder / name).write_text(f"{words}\n{NO_CUDNN}")
    for _run in range(2):  # the second must know the first one's replies
        machine.run("explain", folder, "--format", "reply", "--output", folder)
    replies = [file.read_text() for file in sorted(folder.glob("*.reply.md"))]
    assert [reply[:6] for reply in replies] == ["感谢您的反馈", "Thank ", "感謝您的回報"]
    assert not ENGLISH_SENTENCE.search(re.sub(r"(?s)```.*?```", "", replies[0] + replies[2]))
    assert machine.run("explain", folder / "tw", "--format", "reply", "--lang", "en").out == replies[1]


def test_a_reply_sets_only_the_live_word_as_code():
    report = msgspec.structs.replace(doctor.explain(NO_CUDNN), remarks=("请安装 h5py<3，再运行：`pip check`。@张三",))
    assert "请安装 `h5py<3`，再运行：`pip check`。`@张三`\n" in reply_text(report, "zh-CN")
