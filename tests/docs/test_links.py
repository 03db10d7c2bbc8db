import re

import pytest

from docs.examples import PAGES
from references.markdown import anchor
from support import REPO

ALL = [*PAGES, REPO / "CHANGELOG.md", *sorted(REPO.glob("docs/reference/*.md"))]


@pytest.mark.parametrize("page", ALL, ids=lambda page: str(page.relative_to(REPO)))
def test_links_lead_to_files_and_headings(page):
    for name, place in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / name if name else page
        assert file.exists()
        if place:
            assert place in map(anchor, re.findall(r"(?m)^#+ (.*)", file.read_text())), name


def test_the_index_links_to_every_page():
    linked = re.findall(r"\]\(([^)#]*)", (REPO / "docs/index.md").read_text())
    pages = {str(page.relative_to(REPO / "docs")) for page in REPO.glob("docs/**/*.md")}
    assert pages - set(linked) == {"index.md"}
