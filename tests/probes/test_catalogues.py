"""The translations are whole, current and safe to fill. `python -m scripts.messages` brings them up to date."""

import functools
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from doctor.rules import RULES
from fixes.knowledge.faults import faults
from fixes.knowledge.message_cures import cures
from probes import wording
from probes.text.signatures import signatures
from scripts import messages
from scripts.hatch_build import catalogues
from tests.lab.sources import PACKAGES, PROJECT

# What a console of each region can show, and words that belong to the other region.
ENCODINGS = {"zh_CN": "gb2312", "zh_TW": "big5"}
FOREIGN_WORDS = {
    "zh_CN": "记忆体|显示卡|软体|硬体|资料夹|函式|程式|模组|伺服器|支援|相容|晶片",
    "zh_TW": "內存|顯卡|顯存|軟件|硬件|默認|文件夾|模塊|網絡|兼容|加載|服務器|芯片|變量|用戶(?!端)|內核",
}
PLACEHOLDER = r"\{[^{}]*\}"
KEPT_AS_IT_IS = r"(?<![\w-])--[a-z][\w-]*\w|https?://[!-~]*[\w/]|`[^`]+`|\b[A-Z]+_[A-Z_0-9]+\b|accel-doctor"

marked = functools.cache(messages.marked_messages)


def faults_in(catalogue, template):
    found = [f"missing: {message.id}" for message in template if message.id and message.id not in catalogue]
    for message in catalogue:
        if not message.id:
            continue
        english, chinese = (message.id[1], message.string[0]) if message.pluralizable else (message.id, message.string)
        if message.id not in template or template[message.id].id != message.id:
            found.append(f"stale: {english}")
        elif message.fuzzy or not chinese:
            found.append(f"missing: {english}")
        elif set(re.findall(PLACEHOLDER, english)) != set(re.findall(PLACEHOLDER, chinese)):
            found.append(f"other placeholders: {english}")
        elif re.search("[{}]", re.sub(PLACEHOLDER, "", chinese)):
            found.append(f"a stray brace: {english}")
        elif not all(word in chinese for word in re.findall(KEPT_AS_IT_IS, english)):
            found.append(f"a command or name is changed: {english}")
    return found


@pytest.mark.parametrize("file", catalogues(PROJECT), ids=lambda file: file.stem)
def test_a_catalogue_is_whole_current_compiled_and_of_its_region(file):
    catalogue = messages.read_catalogue(file)
    assert faults_in(catalogue, marked()) == []
    plain = [message for message in catalogue if message.id and not message.pluralizable]
    with wording.speaking(file.stem.replace("_", "-")):
        assert [message.id for message in plain if wording.translated(message.id) != message.string] == []
    text = "".join(str(message.string) for message in catalogue)
    assert text.encode(ENCODINGS[file.stem]) and re.findall(FOREIGN_WORDS[file.stem], text) == []


@pytest.mark.parametrize(
    ("translations", "fault"),
    [
        ({}, "missing"),
        ({"Remove {file} with --yes.": ""}, "missing"),
        ({"Remove {file} with --yes.": "用 --yes 删除 {file}。", "Gone.": "没了。"}, "stale"),
        ({"Remove {file} with --yes.": "用 --yes 删除 {文件}。"}, "other placeholders"),
        ({"Remove {file} with --yes.": "用 --yes 删除 {file}}。"}, "a stray brace"),
        ({"Remove {file} with --yes.": "删除 {file}。"}, "a command or name is changed"),
    ],
)
def test_each_kind_of_fault_is_caught(translations, fault):
    template, catalogue = messages.Catalog(), messages.Catalog()
    template.add("Remove {file} with --yes.")
    for message, translation in translations.items():
        catalogue.add(message, translation)
    assert [found.partition(":")[0] for found in faults_in(catalogue, template)] == [fault]


def test_messages_are_found_in_code_data_and_the_page():
    expected = {message.template for rule in RULES.values() for message in (rule.title, rule.page)}
    expected |= {signature.meaning for signature in signatures() if signature.meaning}
    expected |= {cure.advice for cure in cures()} | {fault.effect for fault in faults()} | {"broken link"}
    assert [message for message in expected if message not in marked()] == []


def test_a_wheel_built_from_the_tracked_files_speaks_chinese(tmp_path):
    """As from a git URL: nothing compiled comes along."""
    for folder in (*PACKAGES, "scripts"):
        shutil.copytree(PROJECT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.mo", "__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / file, tmp_path)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=tmp_path, check=True)
    zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).extractall(tmp_path / "site")
    locales = sorted(file.name for file in (tmp_path / "site/probes/wording/locales").iterdir())
    assert locales == ["zh_CN.mo", "zh_TW.mo"]
    command = [sys.executable, "-m", "doctor", "--lang", "zh-TW", "--help"]
    assert "顯示卡" in subprocess.run(command, cwd=tmp_path / "site", capture_output=True, encoding="utf-8").stdout
