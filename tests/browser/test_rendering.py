import pytest

from chat.conversations.services import PastMessage, conversation_create, conversation_load

REPLY = (
    r"""
Inline $x^2$ and $\frac{a}{b}$ sit on the line, 公式 $\cancel{ab}$ and $\xcancel{12}$ too.

$$\begin{aligned} a &= 1 \\ b + c &= \frac{2}{3} \end{aligned}$$

$$11 \\ 22$$

$$E = mc^2 \tag{1}$$

| maths | code |
|---|---|
| $|x|$ | `a | b`<br>more |

- [x] done
- [ ] 还没做

```css
#main
```
"""
    + f"A long one: ${' + '.join(f'x_{{{n}}}' for n in range(40))}$."
)
WIDER_THAN_ITS_BOX = "element => element.scrollWidth > element.clientWidth"


@pytest.fixture
def address(site_url, ann, agent):
    conversation = conversation_create(user=ann, agent=agent)
    past = [PastMessage("user", "Show me."), PastMessage("assistant", REPLY)]
    conversation_load(user=ann, conversation=conversation, messages=past)
    return f"/chat/{conversation.pk}/"


def test_formulas_keep_their_rows_and_stay_within_a_phone(page_as, ann, address, check_accessibility):
    page = page_as(ann, phone=True)
    page.goto(address)
    upper, lower = (page.locator("mn", has_text=number).first.bounding_box() for number in ("11", "22"))
    assert upper["y"] + upper["height"] <= lower["y"]
    assert page.locator(".formula-inline").last.evaluate(WIDER_THAN_ITS_BOX)
    assert not page.locator(".formula-inline").first.evaluate(WIDER_THAN_ITS_BOX)
    assert not page.locator(".prose").last.evaluate(WIDER_THAN_ITS_BOX)
    assert "gradient" in page.locator("menclose").first.evaluate("e => getComputedStyle(e).backgroundImage")
    check_accessibility(page)


def test_copy_takes_code_that_looks_like_an_id_as_text(page_as, ann, address):
    page = page_as(ann)
    page.goto(address)
    page.get_by_role("button", name="Copy code").click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "#main"
