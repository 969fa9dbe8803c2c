import re

import pytest

from docs.reference.generate import FOLDER, pages
from tests.docs.manual import ROOT


def test_the_references_are_current():
    stale = [name for name, text in pages().items() if (FOLDER / name).read_text() != text]
    assert not stale, "run `python -m docs.reference.generate`"


@pytest.mark.parametrize("name", ["commands.md", "settings.md"])
def test_every_option_and_setting_says_what_it_means(name):
    assert re.findall(r"^\| (`.*?`) \|.*\|  \|$", (FOLDER / name).read_text(), re.M) == []


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
