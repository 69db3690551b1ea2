"""Secrets and addresses that are known by their shape, or by the word before them."""

import ipaddress
import re
import sys
from collections.abc import Collection

_SECRET_WORD = (
    r"(?:pass(?:w(?:or)?d|phrase|code)?|pwd?|secret|token|key|credentials?|auth|sig(?:nature)?|session(?:id)?"
    r"|(?<![a-z])pat|密[码碼钥]|金鑰|口令)(?:\d{1,3}|[_-][\w-]{1,30})?"
)
_QUOTED = r"""(?P<quote>\\?['"]).*?(?:(?<!\\)(?P=quote)|$)"""
# Each keeps its first group.
_AFTER_A_WORD = (
    r"""((?:authorization|cookie)['"]?\s*[:=]\s*).+""",
    rf"""({_SECRET_WORD}\\?['"]?\]?\s*(?:=>|[:=：]|\bis\b)\s*b?){_QUOTED}""",
    rf"""({_SECRET_WORD}=)(?!['"<(])(?:[^;]{{1,80}}(?=;)|\S+)""",
    rf"""({_SECRET_WORD}['"]?\]?(?:\s*[:：]\s*|\s+=\s*|=\s+|\s+is\s+))(?![\s'"<]|b['"]).+""",  # it may have spaces
    r"((?:pass(?:word|phrase)|secret|token|(?:api|access).key)(?: [\w@.]{1,30}){1,3}: ).+",  # "... for alice: "
    rf"""((?:(?<![\w-])--?[\w-]{{0,30}}{_SECRET_WORD}|pass(?:w(?:or)?d|phrase)|bearer|(?<=\s)(?:-u|--user))['",]*\s+)"""
    rf"(?![<=:]|is\b)(?:{_QUOTED}|\S+)",
    rf"((?:mysql\w{{0,9}}|sshpass|mariadb|login)\s(?:.{{0,200}}?\s)?-p ?)(?:{_QUOTED}|\S+)",
    r"(<(?:password|token|secret|key)>)[^<]+(?=</)",
    r"(\b(?:url|uri): |\b(?:GET|POST|PUT) )/\S+",  # a path on a server is a URL too
)
_TOKENS = (
    (r"(?<=/t/)[\w-]{8,}(?=/)", "<secret>"),  # conda's channel tokens
    (r"\b(?:hf_|gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-|pypi-|ya29\.|AKIA|AIza|eyJ)[\w.-]{12,}", "<secret>"),
    (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<secret>"),
    (r"(?<![\w/.+~>-])(?=\w+[/+])(?=(?:[a-z0-9/+]*[A-Z]){6})[A-Za-z0-9/+]{32,}=*(?![\w.])", "<secret>"),  # base64
)
# A quoted word that names code, by what stands around it or by its shape.
_BEFORE_CODE = re.compile(
    r"(?i)(?:module|named|name|attribute|argument|from|import|library|symbol|version|type|class|backend|KeyError:) $"
)
_AFTER_CODE = re.compile(r":| object| is not| has no")
_CODE = re.compile(
    r"|<\w+>|.*\.(?:py[dc]?|dll|dylib|so[\d.]*)|(?:~|[A-Z]:)?[/\\][\w./\\<>:-]*|\w+::\w+|\d+\.\d[\w.+]*"
    r"|CU[A-Z]{2,6}_\w+|(?:sm|compute)_\d+|(?i:[cgt]pu|cuda|rocm|metal|mps|arm64|x86_64)"
)
_PLACES = (
    (r"\b(GPU|MIG)-[0-9a-fA-F][0-9a-fA-F-]*", r"\1-<uuid>"),
    (r"""(?i)(?<=\\)UNC\\+[^\\]+\\+[^\\\s'"]+""", "<share>"),
    (r"""(?<![\w:\\])\\\\\\*[\w.$<>-]+\\+[^\\\s'"]+""", "<share>"),  # \\server\share
    (r"""(?<![\w:/])//[\w.<>-]+/[^/\s'"]+""", "<share>"),
    (r"(?i)(/home/|/Users/|[\\/]Users[\\/]+)(?!<)[^/\\\n:;'\"]+", r"\1<user>"),
)
_PEERS = (
    (r"(?<=, name=)[^,]+", "<process>"),  # in the kernel's Xid lines
    (r"(?<![\w.+-])[\w.+-]+@(?![A-Z]+_|@)[\w<>-]+(?:\.[\w-]+)*", "<email>"),  # but not a symbol's version
    (r"""(?i)(\b(?:user|username|uid|login)(?:\s*[=:]\s*['"]?|\s+['"]))[^\s'",;<]+""", r"\1<user>"),
    (
        r"""(?i)((?:host|hostname|server|node|domain)(?: at| name)?['"]?(?:\s*[=:(]\s*['"]?|\s+['"]))[\w.-]+""",
        r"\1<host>",
    ),
    (
        r"""(?i)((?:connect(?:ing|ion)? to|resolve|reach)(?: host| hostname| server)? ['"]?)"""
        r"""(?!(?:host|the|all|remote|type)\b)[\w.-]+""",
        r"\1<host>",
    ),
    (r"(?<![\w/.:-])[A-Za-z][\w.-]+:/(?!/)\S+", "<share>"),  # server:/export
    (r"(?<![\w/.:-])(?!PCI:)[A-Za-z][\w-]+(?=:(?:\d{4,7}|22|80|443)\b)", "<host>"),
    (r"(?i)\b(?:[0-9a-f]{2}[:-]){5}[0-9a-f]{2}\b|\b(?:[0-9a-f]{4}\.){2}[0-9a-f]{4}\b", "<address>"),
    (r"(?i)(\b(?:host|node|server) )(?=[a-z][\w.]*[\d-])[\w.-]+", r"\1<host>"),
    (r"(?<=\[)[A-Za-z][\w.-]+(?=\]:\d)", "<host>"),
)
_URL = re.compile(r"""(?<![\w+.-])(?P<scheme>[A-Za-z][\w+.-]*)://(?P<rest>(?:\S*@)?[^\s'")]*)""")
_PUBLIC_PAGE = re.compile(
    r"(?:[\w-]+\.)*(?:pytorch\.org|tensorflow\.org|nvidia\.com|numpy\.org|keras\.io|protobuf\.dev|python\.org)(?:/[\w./-]*)?"
)
_DOTTED = re.compile(r"(?<![\w./\\-])[A-Za-z0-9][\w-]*(?:\.[A-Za-z0-9_][\w-]*)+")
_FILE_OR_VERSION = re.compile(
    r"(?i).*\.(?:\d[\w-]*|x|py[dci]?|so|dll|dylib|exe|c[cu]?|cpp|cuh|h|h5|bc|json|txt|conf|whl|ko|dat|gz|ptx|proto)|e\.g"
)
_DOMAIN = re.compile(r"(?i).*\.(?:com|net|org|edu|gov|lan|local|corp|intra|example|invalid|cn|tw|de|uk|jp)")
_USUAL_MODULES = ("np", "tf", "jnp", "self", "google", "absl", "numpy", "keras")
_IP_ADDRESS = re.compile(
    r"(?<![\w.])(?:[0-9a-fA-F]{0,4}:){2,7}(?:(?:\d{1,3}\.){3}\d{1,3}|[0-9a-fA-F]{0,4})(?:%\w+)?(?!\w)"
    r"|(?<![\w.])(?<!==)(?:\d{1,3}\.){3}\d{1,3}(?![\w]|\.\d)"
)
_BEFORE_A_VERSION = re.compile(
    r"(?i)(version|cudnn|cuda|tensorrt|library|release|compiled with|cu\d\d|x64|x86_64)\W{0,3}$|[<>~!]=$"
)


def _substituted(text: str, patterns: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in patterns:
        text = re.sub(pattern, replacement, text)
    return text


def without_urls(text: str) -> str:
    """Any part of one may be a key or name a host. The vendors' own pages stay, up to their query."""

    def cleaned(url: re.Match[str]) -> str:
        page = _PUBLIC_PAGE.fullmatch(re.split("[?#]", url["rest"])[0])
        return f"{url['scheme']}://{page[0] if page else '<url>'}"

    return _URL.sub(cleaned, text)


def without_labelled_secrets(text: str) -> str:
    def hidden(match: re.Match[str]) -> str:
        quote = match.groupdict().get("quote") or ""
        return f"{match[1]}{quote}<secret>{quote}"

    for pattern in _AFTER_A_WORD:
        text = re.sub(pattern, hidden, text, flags=re.IGNORECASE)
    return text


def without_places(text: str) -> str:
    """All that is safe to take out of a path."""
    return _substituted(text, _PLACES)


def without_tokens(text: str) -> str:
    """Known formats, and long runs of letters and digits; but for C++ symbols, which explain a failed import."""

    def hidden(word: re.Match[str]) -> str:
        longest = max(re.split(r"[_+=]", word[0]), key=len)
        is_random = len(longest) >= 16 and len(re.findall(r"\d", longest)) >= 3 and not longest.startswith("0x")
        return "<secret>" if is_random and not word[0].startswith(("_Z", "__Z")) else word[0]

    return re.sub(r"\w[\w+]*=*", hidden, _substituted(text, _TOKENS))


def without_data(text: str) -> str:
    """Programs quote their data, or put it after an equals sign. Of that only code's names, paths and numbers stay."""

    def hidden(quoted: re.Match[str]) -> str:
        before, after = text[max(0, quoted.start() - 12) : quoted.start()], text[quoted.end() :][:8]
        if _BEFORE_CODE.search(before) or _AFTER_CODE.match(after) or _CODE.fullmatch(quoted[2]):
            return quoted[0]
        return f"{quoted[1]}<text>{quoted[1]}"

    unquoted = re.sub(r"""(?:(?<!\w)|(?<=\b[bru]))(['"])(.*?)\1(?!\w)""", hidden, text)
    return re.sub(r"""(?<=\w=)(?![=<'"(\[{/~]|b['"]|[\d.]+(?![^\s,;)]))[^\s,;)]+""", "<value>", unquoted)


def without_peers(text: str, modules: Collection[str]) -> str:
    """People and hosts. A dotted name is taken for a host's unless it is known to be a file's or a module's."""

    def hidden(dotted: re.Match[str]) -> str:
        name, first = dotted[0], dotted[0].partition(".")[0]
        is_standard = first in sys.stdlib_module_names and name.count(".") == 1
        is_module = first in modules or first in _USUAL_MODULES or is_standard
        is_named_as_one = re.search(
            r"(?:module|named|from|import) '?$", text[max(0, dotted.start() - 9) : dotted.start()]
        )
        is_class = re.search(r"\.[A-Z]+[a-z]\w*$", name) or text[dotted.end() :].startswith("(")  # or a call
        is_code = is_module or is_named_as_one or is_class or _FILE_OR_VERSION.fullmatch(name)
        return name if is_code and not _DOMAIN.fullmatch(name) else "<host>"

    text = _substituted(text, _PEERS)
    return _DOTTED.sub(hidden, text)


def without_ip_addresses(text: str, versions: Collection[str]) -> str:
    def hidden(match: re.Match[str]) -> str:
        # An IPv6 address may be followed by a colon, as any word may.
        address = match[0] if match[0].endswith("::") else match[0].rstrip(":")
        if not _is_ip_address(address.lstrip(":") if address[:2] != "::" else address):
            return match[0]
        is_version = address in versions or _BEFORE_A_VERSION.search(text[max(0, match.start() - 20) : match.start()])
        if address == "::" or (is_version and ":" not in address):
            return match[0]
        return "<address>" + match[0][len(address) :]

    return _IP_ADDRESS.sub(hidden, text)


def _is_ip_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True
