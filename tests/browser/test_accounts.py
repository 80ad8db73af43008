import pytest
from playwright.sync_api import expect

from multimind.accounts.invitations import first_administrator_path
from multimind.accounts.models import OpenIDProvider, SitePolicy, User
from multimind.database.sealing import seal
from tests.multimind.accounts import openid_provider


def test_the_first_administrator_signs_up_in_their_time_zone_and_signs_out(page_as, check_accessibility):
    page = page_as(None, timezone_id="Asia/Shanghai")
    page.goto(first_administrator_path())
    check_accessibility(page)
    page.get_by_label("Username").fill("张三")
    for field in page.locator("[type=password]").all():
        field.fill("a long new password")
    page.get_by_role("button", name="Create account").click()
    page.wait_for_url(lambda url: "signup" not in url)
    assert User.objects.filter(username="张三", is_superuser=True, timezone="Asia/Shanghai").exists()

    page.goto("/settings/")
    page.evaluate("localStorage.draft = 'Unsent words'")
    page.get_by_role("button", name="张三").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_the_policy_lets_a_sign_in_leave_for_its_provider(page_as, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    SitePolicy(pk=1, sign_up="open").save()
    with openid_provider.running() as provider:
        client = {"client_id": openid_provider.CLIENT_ID, "sealed_secret": seal(openid_provider.CLIENT_SECRET)}
        OpenIDProvider.objects.create(name="Work", slug="work", issuer=provider.issuer, **client)
        page = page_as(None)
        page.goto("/accounts/login/")
        page.get_by_role("button", name="Continue with Work").click()
        expect(page.get_by_label("Username")).to_have_value("cy")


def test_a_key_is_made_copied_and_revoked_after_a_question(page_as, ann):
    page = page_as(ann)
    page.goto("/settings/keys/")
    page.get_by_label("Name", exact=True).fill("Laptop")
    page.get_by_role("button", name="Create key").click()
    page.get_by_label("Password").fill("correct horse")
    page.get_by_role("button", name="Confirm", exact=True).click()
    page.get_by_role("button", name="Create key").click()
    page.locator("[data-copy-from='#secret']").click()
    expect(page.get_by_role("status")).to_contain_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()").startswith(ann.api_keys.get().hint)

    page.reload()
    page.get_by_role("button", name="Revoke").click()
    page.keyboard.press("Escape")
    assert ann.api_keys.count() == 1
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("status")).to_contain_text("Key revoked.")


def test_a_lost_connection_shows_a_toast_and_keeps_the_form(page_as, ann):
    page = page_as(ann)
    page.goto("/settings/keys/")
    page.get_by_label("Name", exact=True).fill("Laptop")
    page.context.set_offline(True)
    page.get_by_role("button", name="Create key").click()
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Laptop")


def test_the_theme_and_a_hidden_sidebar_outlast_a_reload(page_as, ann):
    page = page_as(ann)
    page.goto("/settings/")
    page.get_by_role("radio", name="Dark").check()
    page.get_by_role("button", name="Hide the sidebar").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    expect(page.locator("#sidebar")).to_be_hidden()
    page.get_by_role("button", name="Show the sidebar").click()
    expect(page.locator("#sidebar")).to_be_visible()


def test_the_drawer_and_its_menu_work_by_keyboard(page_as, ann):
    page = page_as(ann, phone=True)
    page.goto("/settings/")
    page.get_by_role("button", name="Show the sidebar").press("Enter")
    page.locator("[popovertarget=person-menu]").press("Enter")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("link", name="Settings")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("Escape")
    expect(page.locator("#sidebar")).to_be_hidden()


@pytest.mark.parametrize("look", [{}, {"phone": True, "dark": True, "language": "zh-CN"}], ids=["wide", "phone"])
def test_the_pages_are_accessible_and_fit_the_screen(page_as, ann, check_accessibility, look):
    page = page_as(ann, **look)
    for path in ["/settings/", "/settings/security/", "/settings/keys/", "/accounts/2fa/", "/nowhere/"]:
        page.goto(path)
        check_accessibility(page)
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"], path
