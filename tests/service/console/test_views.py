import re

import pytest
from playwright.sync_api import expect

from recsieve.demo import opening
from recsieve_shared.keys import Keys
from tests.service.calls import ADMIN_KEY, API_KEY, ok
from tests.service.console.browsing import VIEWS, confirm, expect_list, go_to, press, sign_in


def test_a_list_follows_the_keyboard_and_explains_itself_and_nothing_is_stored(page, service):
    before = ok(service.admin.get("/v1/console/user", params={"user_id": "42"}))
    sign_in(page, service, "user=42")
    first, second, *_ = expect_list(page, service, user_id="42")
    expect(page.locator(".history li").first).to_contain_text(before["history"][0]["fields"]["title"])

    page.get_by_role("combobox", name="Why not").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    request = {"user_id": "42", "recent_items": [first["item_id"]]}
    expect_list(page, service, **request)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    reasons = service.recommend(explain=True, **request)["items"][0]["reasons"]
    expect(page.get_by_role("dialog").locator(".reasons .badge")).to_have_text([reason["route"] for reason in reasons])
    page.keyboard.press("Escape")

    page.get_by_role("combobox", name="Why not").fill(first["item_id"])
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text(first["fields"]["title"])
    page.keyboard.press("Enter")
    verdict = ok(service.api.post("/v1/why-not", json={"item_id": first["item_id"], **request}))
    expect(page.get_by_role("dialog")).to_contain_text(verdict["text"].replace("`", ""))
    page.keyboard.press("Escape")

    press(page, "Guest")
    expect_list(page, service)
    words = second["fields"]["title"].upper()
    page.get_by_role("combobox", name="Add an item").fill(words)
    page.get_by_role("listbox").get_by_role("option").first.click()
    found = ok(service.admin.get("/v1/console/items", params={"text": words}))["items"][0]
    page.get_by_label("Ranker").select_option("deepfm")
    expect_list(page, service, recent_items=[found["item_id"]], ranker="deepfm")

    go_to(page, "Funnel")
    trace = service.recommend(n=12, recent_items=[found["item_id"]], explain=True)["trace"]
    routes = page.get_by_role("region", name="Routes")
    expect(routes.get_by_role("rowheader")).to_have_text([route["name"] for route in trace["routes"]])
    expect(routes.locator("td:nth-child(4)")).to_have_text([str(route["candidates"]) for route in trace["routes"]])
    assert ok(service.admin.get("/v1/console/user", params={"user_id": "42"})) == before


def test_a_model_is_uploaded_compared_activated_and_rolled_back(page, service, second):
    first = ok(service.api.get("/readyz"))["model"]
    sign_in(page, service, "view=models&user=42")
    ndcg = ok(service.admin.get("/v1/models"))["models"][0]["evaluation"]["rankers"][0]["ndcg"]
    expect(page.get_by_role("region", name=f"Model {first}")).to_contain_text(f"{ndcg:.3f}")

    page.locator("input[type=file]").set_input_files(second)
    expect(page.get_by_role("button", name="Activate")).to_be_visible()
    listing = ok(service.admin.get("/v1/models"))
    uploaded = listing["models"][1]["version"]
    assert listing["active"] == first

    press(page, "Compare their lists")
    for version in (first, uploaded):
        request = {"user_id": "42", "n": 12, "fields": ["title"]}
        items = ok(service.admin.post(f"/v1/models/{version}/recommend", json=request))["items"]
        titles = page.get_by_role("list", name=f"{version} gbdt").locator("p:first-child")
        expect(titles).to_have_text([item["fields"]["title"] for item in items])

    for verb, serving in (("Activate", uploaded), ("Roll back", first)):
        press(page, verb)
        confirm(page, verb)
        expect(page.get_by_role("region", name=f"Model {serving}").locator("h2")).to_contain_text("serving")
        assert service.recommend()["model"] == serving


@pytest.fixture
def demo(service, shop, second, tmp_path, monkeypatch, capsys):
    """The service as the demo leaves it after a second of visitors. Returns what the demo printed."""
    (tmp_path / "shop").symlink_to(shop)
    (tmp_path / "bestsellers.rsv").symlink_to(second)
    monkeypatch.setattr(opening, "_VISITING_MINUTES", 1 / 60)
    opening.open_shop(tmp_path, service.url, Keys(API_KEY, ADMIN_KEY))
    return capsys.readouterr().out


def test_the_demo_opens_signed_in_on_pictures_traffic_and_an_experiment(page, service, demo):
    key, request = re.search(r"curl -H 'Authorization: Bearer (\S+)' '(\S+)'", demo).groups()
    answer = ok(service.client(key).get(request))
    assert (len(answer["items"]), answer["arm"]) == (3, "personal")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(re.search(r"http\S+#key=\S+", demo)[0])
    expect(page.locator(".card img")).to_have_count(12)
    assert ADMIN_KEY not in page.url

    for view in VIEWS:
        go_to(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
    expect(page.get_by_role("region", name="Personal lists against bestsellers")).to_contain_text("too early to tell")

    go_to(page, "Traffic")
    expect(page.locator(".area")).to_have_count(4)
    page.locator(".area").first.press("ArrowLeft")
    expect(page.locator(".cursor").first).to_be_visible()

    page.get_by_role("link", name="API").click()
    expect(page.locator("[id='POST/v1/recommend']")).to_contain_text("recent_items")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert all(url.startswith((service.url, "data:")) and ADMIN_KEY not in url for url in requests)


def test_an_experiment_is_started_watched_stopped_and_promoted(page, service):
    def start(name):
        press(page, "Start an experiment")
        page.get_by_label("Experiment's name").fill(name)
        page.get_by_label("Ranker").nth(1).select_option("deepfm")
        confirm(page, "Start")
        return page.get_by_role("region", name=name)

    sign_in(page, service, "view=experiments")
    report = start("one")
    expect(report.locator(".arm").first).not_to_contain_text("ranker")
    arms = [service.recommend(user_id=user)["arm"] for user in range(1, 11)]
    expect(report.locator(".arm")).to_contain_text([f"{arms.count(arm)} user" for arm in ("control", "challenger")])
    press(report, "Stop")
    confirm(page, "Stop")
    assert "arm" not in service.recommend(user_id=1)

    press(start("two"), "Promote challenger")
    confirm(page, "Promote")
    assert service.recommend(user_id=1)["ranker"] == "deepfm"
    press(page, "Undo")
    confirm(page, "Undo")
    assert service.recommend(user_id=1)["ranker"] == "gbdt"
