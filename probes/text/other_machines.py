"""What a ticket says of machines that it is not about: "works on Colab, but on my PC", "not WSL", a friend's Mac."""

from probes.text.prose import pattern

_WORKS_ON = (
    r"(?<!not )(?<!n't )\b(?:work(?:s|ed)|runs|ran|is fine|was fine)(?: fine| well| perfectly)? (?:on|in|under) "
)
_PLACE = r"(?:[^\n.,;]|\.(?=\d)){1,60}"
_PLATFORM = r"(?:wsl(?: ?[12])?|docker|containers?|colab|kaggle|jetson|mac(?:os|book)?|windows|linux)\b"
_ELSEWHERE = pattern(
    "|".join(
        (
            rf"{_WORKS_ON}{_PLACE}(?=,? but [^\n.]{{0,30}}\b(?:on|in|under) (?!(?:the |my )?(?:gpu|cuda)))",
            rf"\b(?:but|while|whereas)(?: \w+){{0,3}} {_WORKS_ON}{_PLACE}",
            rf"\b(?:not|no|without|outside(?: of)?)(?: use| using| in| inside)?(?: an?)? {_PLATFORM}"
            rf"(?: n?or {_PLATFORM})?(?! (?:support|build|wheel|version))",
            rf"\bmy (?:friend|colleague|co-?worker)s?\b{_PLACE}",
            rf"(?:不是|没有?用|沒有?用|未使用|非) ?{_PLATFORM}",
        )
    )
)


def without_other_machines(text: str) -> str:
    return _ELSEWHERE.sub(" ", text)
