"""The manual's links lead somewhere, and its generated pages are current."""

import re
from pathlib import Path

import pytest

from tools import generate_docs

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_name_a_file_and_one_of_its_headings(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.is_file(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("name", generate_docs.PAGES)
def test_generated_pages_are_current_in_any_terminal(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    written = (generate_docs.DOCS / name).read_text(encoding="utf-8")
    is_current = written == generate_docs.page_text(name)  # a diff of the whole page takes long
    assert is_current, f"docs/{name} is stale. Run: python -m tools.generate_docs"
