"""The pages that come from the code."""

from scripts import make_docs


def test_generated_docs_are_current():
    assert [name for name, text in make_docs.pages().items() if (make_docs.DOCS / name).read_text() != text] == []
