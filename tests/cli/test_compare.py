import shlex
import shutil
from pathlib import Path

import polars as pl

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


def test_the_report_opens_in_a_browser_and_titles_stay_text(recsieve, shop, page):
    data = Path(shutil.copytree(shop, "my <b>shop"))
    pl.read_parquet(shop / "items.parquet").with_columns(pl.col("title") + MARKUP).write_parquet(data / "items.parquet")
    printed = recsieve("compare", data, "--ranker", "gbdt", "--repeats", "--context", "device")
    for name in ("popularity", "ItemCF", "simrank", "merged", "gbdt", "newcomers", "coverage"):
        assert name in printed

    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report := Path("report.html").resolve().as_uri())
    assert (requested, page.title()) == ([report], "recsieve on my <b>shop")
    assert page.locator("svg").count() == 3
    assert page.locator("img, script").count() == 0
    assert page.locator("ol li").first.inner_text().endswith(MARKUP)
    command = [
        "recsieve",
        "train",
        str(data),
        "--context",
        "device",
        "--repeats",
        "--ranker",
        "gbdt",
        "-o",
        "model.rsv",
    ]
    assert shlex.split(page.locator("body > :last-child").inner_text()) == command
