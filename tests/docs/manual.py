import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    """The page's code blocks in that language. The prompts of a `console` block count as `sh`."""
    found = []
    for kind, code in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M):
        if kind == language:
            found.append(code)
        elif (kind, language) == ("console", "sh"):
            found += re.findall(r"^\$ (.*\n)", code, re.M)
    assert found, f"{page} has no {language} block"
    return found
