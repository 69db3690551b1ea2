"""What the writer of a ticket says is wrong, in English and in both Chinese scripts."""

import re
from collections.abc import Sequence

from probes.model import quotes
from probes.model.logs import Complaint, Grievance, Quote
from probes.text.prose import Line, as_text, pattern

_LONGEST_QUOTE = 200
_GPU = (
    r"(?:\b(?:e?gpus?|cuda|mps|(?:graphics?|video|nvidia|amd) card|[rg]tx ?\d{3,4}\w*|radeon|rx ?\d{3,4}"
    r"|[1-5]0[5-9]0(?: ?ti)?)\b)"
)
_NOT = r"(?:\b(?:not|never|no longer|cannot|unable to|fail(?:s|ed|ing)? to|(?:does|do|is|ca|wo)nt|stopped)|n't)"
_WORDS = r"(?:[^\s.,;!?]{1,24} )"
_CHINESE_GPU = "(?:gpu|cuda|显卡|顯卡|顯示卡|独显|獨顯|n卡|[345]0系)"
_CHINESE_NOT = "(?:无法|無法|不能|不会|不會|没有?|沒有?|未|不)(?:法|能|被|有|正常|成功|办法|辦法|在){0,3}"
_CHINESE_USE = "(?:使用|调用|調用|识别|識別|辨識|检测|檢測|偵測|找到|启用|啟用|利用|占用|佔用|跑在|用)"
_CLAUSE = "[^,。;!?]"

_GPU_UNUSED = pattern(
    "|".join(
        (
            rf"{_NOT} {_WORDS}{{0,3}}(?:us(?:e|es|ing)|utili[sz]\w+|detect\w*|recogni[sz]\w+|see(?:s|ing)?|find\w*"
            rf"|access\w*|identify|list\w*|show\w*|pick\w* up|(?:run|train|work)\w* (?:on|with"
            rf"|in)) {_WORDS}{{0,3}}{_GPU}",
            rf"{_GPU},? {_WORDS}{{0,4}}\w*?{_NOT} {_WORDS}{{0,2}}(?:used|in use|utili[sz]ed|detected"
            rf"|recogni[sz]ed|found"
            r"|available|visible|seen|enabled|showing|shown|listed|picked up|work(?:ing)?\b)",
            rf"\bno {_WORDS}?{_GPU} {_WORDS}{{0,2}}(?:found|detected|available|visible|usage|utili[sz]ation|used)",
            rf"\b(?:only|always|still|just) {_WORDS}{{0,2}}(?:us\w+|runs?|running|sees?|shows?|detects?|finds?|offers?"
            rf"|lists?|trains?|training|on) {_WORDS}{{0,2}}cpu\b",
            rf"\b(?:us\w+|runs?|running|offers|sees|on) {_WORDS}{{0,2}}only {_WORDS}{{0,2}}cpu\b|\bonly "
            rf"(?:the )?cpu is",
            rf"\bcpu,? (?:only )?(?:instead of|rather than|and not|not) {_WORDS}{{0,2}}{_GPU}",
            r"\b(?:falls?|falling|fell|defaults?|defaulting) (?:back )?to (?:the )?cpu\b",
            rf"{_GPU} {_WORDS}{{0,3}}(?:idle|unused|unavailable|undetected)\b|\bgpus?: none detected"
            rf"|\bignor\w+ {_WORDS}?{_GPU}",
            r"\bgpu[ _-]?(?:usage|util\w*|load|mem\w*)\D{1,24}\b0 ?(?:%|gb?\b|mi?b\b)",
            r"\bis_(?:gpu_)?available\b\D{0,30}\bfalse\b|\bdevice_count\b\D{0,24}\b0(?![\d.])",
            r"\blist_physical_devices\b[^\n\[]{0,40}(?:\[ ?\]|empty)",
            rf"{_CHINESE_NOT}{_CHINESE_USE}{_CLAUSE}{{0,6}}{_CHINESE_GPU}",
            rf"(?:{_CHINESE_USE}|找|抓|读取?|讀取?)不[到了上起出]{_CLAUSE}{{0,8}}{_CHINESE_GPU}",
            rf"{_CHINESE_GPU}{_CLAUSE}{{0,6}}(?:{_CHINESE_NOT}(?:{_CHINESE_USE}|工作|可用|起作用|生效|跑)|[用抓找]不[到了上起])",
            rf"(?:只|一直|还是|還是|默认|預設|仍然?|依然|总是|總是|却|卻){_CLAUSE}{{0,4}}(?:用|跑|在){_CLAUSE}{{0,3}}cpu",
            rf"{_CHINESE_GPU}{_CLAUSE}{{0,4}}(?:占用|佔用|利用|使用)率?\D{{0,5}}(?:0(?![\d.])|零)",
        )
    )
)
# One of several cards, a part of its time, or a machine that is meant to have none.
_ANOTHER_MATTER = pattern(
    r"\b(?:all|both|multi\w*|second|other|two|more than one|full|fully|100 ?%|enough|specific|specified|slower)\b"
    r"|without (?:a |any )?(?:gpu|cuda)|\bhave (?:an? |any )?(?:nvidia )?gpu|want to|多[卡个個张張]|双卡|雙卡|指定"
)
_TROUBLE = pattern(
    rf"{_NOT}|\b(?:errors?|fail\w*|crash\w*|bug|problems?|issues?|trouble|broke\w*|wrong|dies?|dead|hang\w*|freez\w+"
    r"|stuck|slow\w*|nan|garbage|black|help|why|fix|incompatib\w+|unsupported|missing|breaks?|exits|quits|closes|stops"
    r"|reboots|restarts|shuts|refus\w+|reject\w+|zeros|nonsense|nothing|incorrect\w*|worse|leak\w*|forever|too \w+)\b"
    r"|错|錯|失败|失敗|问题|問題|异常|異常|崩|闪退|閃退|卡住|卡死|卡顿|卡頓|无法|無法|不能|不了|不对|不對|不行|不动|不動|慢|怎么|怎麼"
    r"|求助|兼容|相容|为什么|為什麼|退出|死机|當機|黑屏|蓝屏|藍屏|重启|重開|中断|中斷|[没沒]有?反[应應]"
)
_ALL_IS_WELL = pattern(
    r"(?:\bno|\bwithout|n't (?:see|have|get)) (?:any |more )?(?:problems?|issues?|errors?|trouble)"
    r"|\bno longer (?:crash|fail|hang|fall)\w*(?: back)?|(?:[没沒]有?|不再)(?:问题|問題|报错|報錯|错误|錯誤)"
)
# Tools print names with their values, and columns.
_A_SENTENCE = re.compile(r"[A-Za-z`](?:[^\s:]{0,40} (?! )){3}[^:]*$")
_BY_A_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur|[Pp]lease|[Aa]nyone|[Ii]t)\b|\?\s*$|[\u4e00-\u9fff]", re.ASCII)
_HEADING = pattern(r"^\W{0,6}(?:describe the|what happened|current behaviou?r|expected behaviou?r|steps to reproduce)")
_NAMES_THE_GPU = pattern(f"{_GPU}|{_CHINESE_GPU}")
_ABOUT_A_WARNING = pattern(r"\b(?:warnings?|messages?|ignore|harmless|affect)\b|警告|忽略|影响|影響")
_HAS_STOPPED = pattern(
    r"stop\w* working|(?:not|n't) (?:work|run|start)\b|\b(?:crash\w*|hangs|dies|freezes)\b|崩|闪退|閃退"
)
_HAS_NO_GPU = pattern(
    r"\b(?:I|laptop|machine|computer|pc|server) (?:(?:do|does) ?(?:not|n't) have|ha(?:s|ve) no|without) (?:an? |any )?"
    r"(?:(?:compatible |dedicated )?gpu|nvidia (?:gpu|card|graphics))"
    r"|(?:电脑|机器|電腦|機器|我)上?[没沒]有(?:gpu|显卡|顯卡|独显)"
)
_COMPARES_WITH_THE_CPU = pattern(r"\bgpu\b[^\n.]{0,30}slower than (?:the |on )?cpu")
_AN_UPDATE = pattern(
    r"\b(?:after|since|following|just)\b[^\n.]{0,40}(?:updat|upgrad|git pull|reinstall)|\bI (?:have )?"
    r"(?:updated|upgraded)"
    r"|(?:fails?|breaks?|broken) with the (?:new|latest)"
    r"|used to work|(?:worked|working|was fine)[^\n.]{0,20}(?:yesterday|before|until|last week)|更新|升级|升級"
)
_SAYS_INSTALLED = pattern(
    r"\b(?:already|successfully|definitely|have|though I|but I|is|it's) installed|installed (?:it )?(?:already|success)"
    r"|\b(?:works?|fine|imports?) (?:fine )?(?:in|from) (?:the |a |my )?(?:terminal|command|cmd|shell|console|prompt)"
    "|已经?安装|已經?安裝|明明|安装成功|安裝成功"
)


def complaint_in(prose: Sequence[Line]) -> Complaint | None:
    """The most telling one."""
    for line in prose:
        for match in _GPU_UNUSED.finditer(_without_good_news(line.text)):
            if not _ANOTHER_MATTER.search(line.text, max(0, match.start() - 16), match.end()):
                return _complaint("gpu-unused", line, match.start())
    personal = [line for line in prose if _is_title(line, prose) or _is_by_a_person(line.text)]
    troubled = [line for line in personal if _TROUBLE.search(_without_good_news(line.text))]
    for line in troubled:
        if _is_title(line, prose) and _NAMES_THE_GPU.search(line.text) and not _ANOTHER_MATTER.search(line.text):
            return _complaint("gpu", line)
    # Nobody files a ticket to say that all is well.
    filed = [line for line in prose if _is_title(line, prose) or _HEADING.match(line.text)]
    return next((_complaint("other", line) for line in (*troubled, *filed)), None)


def _without_good_news(text: str) -> str:
    return _ALL_IS_WELL.sub(lambda match: "." * len(match[0]), text)


def _is_by_a_person(text: str) -> bool:
    return bool(_BY_A_PERSON.search(text) or _A_SENTENCE.match(text))


def asks_about_a_warning(prose: list[Line]) -> bool:
    text = as_text(prose)
    return _ABOUT_A_WARNING.search(text) is not None and not _HAS_STOPPED.search(text)


def has_no_gpu(prose: list[Line]) -> bool:
    return _HAS_NO_GPU.search(as_text(prose)) is not None


def compares_with_the_cpu(prose: list[Line]) -> bool:
    return _COMPARES_WITH_THE_CPU.search(as_text(prose)) is not None


def tells_of_an_update(prose: list[Line]) -> bool:
    return _AN_UPDATE.search(as_text(prose)) is not None


def says_installed(prose: list[Line]) -> bool:
    return _SAYS_INSTALLED.search(as_text(prose)) is not None


def _is_title(line: Line, prose: Sequence[Line]) -> bool:
    is_marked = line.text.startswith(("# ", "Subject: ")) and not line.text.startswith(("# packages in", "# Name "))
    return is_marked and line is prose[0] and not re.match(r"# (?:nvidia-smi|lspci|pip|python|cat|dmesg)\b", line.text)


def _complaint(grievance: Grievance, line: Line, at: int = 0) -> Complaint:
    start = max(line.text.rfind(". ", 0, at) + 1, at - _LONGEST_QUOTE // 2)
    text = line.text[start : start + _LONGEST_QUOTE].strip("#*` ")
    return Complaint(grievance=grievance, quote=Quote(text=text, source=quotes.log_line(line.number)))
