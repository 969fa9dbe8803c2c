"""The manual's route and ranker pass the tests that every route and ranker must, with only the steps that it names."""

import re
import subprocess
import sys

from tests.docs.manual import ROOT, blocks

# In the place of copying the tree: the modules come from a folder of their own, and the entries are added in memory.
REGISTER = """
import recsieve_rank.models, recsieve_recall.routes
from recsieve_rank.registry import RANKERS, Recipe

for package in (recsieve_rank.models, recsieve_recall.routes):
    package.__path__.append({folder!r})
from recsieve_recall.routes.starters import Starters

recsieve_recall.routes.ROUTES |= {{"starters": Starters}}
RANKERS |= {{{recipe}}}
"""


def test_the_shared_tests_cover_a_new_route_and_a_new_ranker_unasked(tmp_path):
    for name, code in zip(("starters", "two_towers"), blocks("docs/extending.md", "python"), strict=True):
        (tmp_path / f"{name}.py").write_text(code)
    (recipe,) = re.findall(r'`("two_towers": Recipe.*?)`', (ROOT / "docs/extending.md").read_text())
    tests = ["tests/recall/test_every_route.py", "tests/rank/test_every_ranker.py", "tests/rank/test_fast_forms.py"]
    arguments = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests", "-k", "starters or two_towers", *tests]
    script = REGISTER.format(folder=str(tmp_path), recipe=recipe) + f"import pytest; exit(pytest.main({arguments}))"

    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) >= 15
