"""What a person does at the console."""

from playwright.sync_api import expect

from tests.service.calls import ADMIN_KEY

VIEWS = ("Try it", "Funnel", "Traffic", "Models", "Experiments")


def sign_in(page, service, address=""):
    page.goto(f"{service.url}/#key={ADMIN_KEY}&{address}")


def go_to(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)
    expect(page.locator(".loading")).to_have_count(0)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, verb):
    press(page.get_by_role("dialog"), verb)
    expect(page.get_by_role("dialog")).to_have_count(0)


def expect_list(page, service, **request):
    """The page shows what the API answers. Returns that list's items."""
    items = service.recommend(n=12, fields=["title"], **request)["items"]
    expect(page.locator(".card b")).to_have_text([item["fields"]["title"] for item in items])
    return items
