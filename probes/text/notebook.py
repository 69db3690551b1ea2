"""The output cells of a Jupyter notebook. Source cells are left out: code that mentions an error is not one."""

import json

import msgspec

_Lines = str | list[str]


class _Data(msgspec.Struct, rename={"plain": "text/plain", "markdown": "text/markdown", "html": "text/html"}):
    plain: _Lines = ""
    markdown: _Lines = ""
    html: _Lines = ""


class _Output(msgspec.Struct):
    name: str = ""  # of a stream
    text: _Lines = ""
    data: _Data | None = None
    ename: str = ""
    evalue: str = ""
    traceback: list[str] = []


class _Cell(msgspec.Struct):
    outputs: list[_Output] = []


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def notebook_output(document: str) -> str:
    """With any text that follows the notebook. Raises ValueError or msgspec.DecodeError if it is not one."""
    document = document.lstrip()
    content, end = json.JSONDecoder().raw_decode(document)
    parts = [part for cell in msgspec.convert(content, _Notebook).cells for part in _printed(cell)]
    parts.append(document[end:].strip())
    return "\n".join(part.removesuffix("\n") for part in parts if part) + "\n"


def _printed(cell: _Cell) -> list[str]:
    """A stream arrives in pieces, which may end in the middle of a line."""
    parts: list[list[str]] = []
    stream = ""
    for output in cell.outputs:
        if not (output.name and output.name == stream):
            parts.append([])
        parts[-1].append(_text(output))
        stream = output.name
    return ["".join(pieces) for pieces in parts]


def _text(output: _Output) -> str:
    if output.traceback:
        return "\n".join(output.traceback)
    if output.ename:
        return f"{output.ename}: {output.evalue}"
    if output.data:
        return _displayed(output.data)
    return "".join(output.text)


def _displayed(data: _Data) -> str:
    plain = "".join(data.plain)
    if plain and not plain.startswith("<IPython."):  # that only names the object which was displayed
        return plain
    if data.html:
        from probes.text.page import page_text

        return page_text("".join(data.html))
    return "".join(data.markdown)
