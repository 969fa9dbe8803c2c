import re
from pathlib import Path

from recsieve_shared import limits

ROOT = Path(__file__).parents[2]
STATED = {name: value for name, value in vars(limits).items() if name.isupper()}
UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


def test_the_manual_gives_every_limit_at_its_value():
    rows = re.findall(r"\| ([\d,]+) ?(\w*) \| `(\w+)` \|", (ROOT / "docs/limits.md").read_text())
    assert {name: int(number.replace(",", "")) * UNITS[unit] for number, unit, name in rows} == STATED
