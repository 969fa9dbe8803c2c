from urllib.parse import quote

from playwright.sync_api import expect

from tests.service.calls import ADMIN_KEY, API_KEY, ok
from tests.service.console.browsing import VIEWS, go_to, press, sign_in

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script>\"'&amp;"
SCRIPTED_PICTURE = "<svg xmlns='http://www.w3.org/2000/svg' onload='top.ran=1'><script>top.ran=1</script></svg>"


def test_markup_stays_text_and_pictures_learn_nothing(page, start):
    service = start(scenarios={MARKUP: {"pins": [{"item_id": MARKUP}]}})
    pictures = [f"{service.url}/static/icon.svg?picture", f"data:image/svg+xml,{quote(SCRIPTED_PICTURE)}"]
    pictures += ["javascript:window.ran=1", f"data:text/html,{MARKUP}", MARKUP]
    ids = [MARKUP + "!" * place for place in range(len(pictures))]
    service.put(
        "items",
        *({"item_id": id, "title": id, "tags": [MARKUP], "image": url} for id, url in zip(ids, pictures, strict=True)),
    )
    service.put("users", {"user_id": MARKUP, "region": MARKUP})
    service.send(*({"user_id": MARKUP, "item_id": id, "event": MARKUP} for id in ids[1:]))
    ok(
        service.admin.post(
            "/v1/experiments", json={"name": MARKUP[:64], "arms": [{"name": MARKUP[:64]}, {"name": "b"}]}
        )
    )

    with page.expect_request("**/icon.svg?picture") as picture:
        sign_in(page, service, f"user={quote(MARKUP)}")
        expect(page.locator(".history li p:first-child")).to_have_text(ids[:0:-1])
        page.get_by_label("Scenario").select_option(MARKUP)
        page.get_by_role("combobox", name="Add an item").fill("<script>")
    assert not {"referer", "authorization", "cookie"} & picture.value.all_headers().keys()
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(len(ids))
    expect(page.locator(".card b").first).to_have_text(MARKUP)
    assert set(page.locator("main img").evaluate_all("images => images.map(image => image.src)")) == set(pictures[:2])
    page.keyboard.press("Escape")
    press(page, f"Why {MARKUP}?")
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    page.keyboard.press("Escape")

    go_to(page, "Models")
    press(page, "Compare their lists")
    expect(page.locator("ol.items").first).to_contain_text(MARKUP)
    go_to(page, "Experiments")
    expect(page.locator(".arm").first).to_contain_text(MARKUP[:64])
    assert page.evaluate("[window.ran, document.querySelectorAll('main script').length]") == [None, 0]


def test_each_empty_or_failed_state_says_what_to_do(troubled_page, start, artifact, click_model):
    page, service = troubled_page, start(None)
    page.goto(service.url)
    for key, problem in (
        ("wrong", "doesn't know that key"),
        (API_KEY, "needs the admin key"),
        ("ключ", "doesn't know"),
    ):
        page.get_by_label("Admin key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(problem)
    page.keyboard.type(f"{ADMIN_KEY}\n")
    notices = ["No model is active", "No model is active", "No traffic", "no models yet", "No model is active"]
    for view, notice in zip(VIEWS, notices, strict=True):
        go_to(page, view)
        expect(page.locator(".notice")).to_contain_text(notice)

    go_to(page, "Models")
    page.locator("input[type=file]").set_input_files({"name": "m.rsv", "mimeType": "text/plain", "buffer": b"no model"})
    expect(page.get_by_role("alert")).to_contain_text("artifact")

    ok(service.push(artifact))
    page.locator("input[type=file]").set_input_files(click_model)
    press(page, "Activate")
    press(page.get_by_role("dialog"), "Activate")
    expect(page.get_by_role("dialog")).to_contain_text("plainly worse")
    press(page, "Activate anyway")
    expect(page.get_by_role("dialog")).to_have_count(0)
    go_to(page, "Try it")
    expect(page.locator(".notice")).to_contain_text("This is a click model")

    start(None)  # on another port, so that this page's service is gone
    page.get_by_role("link", name="Traffic").click()
    expect(page.get_by_role("alert")).to_contain_text("The service doesn't answer")
    press(page, "Sign out")
    assert page.evaluate("sessionStorage.length") == 0
