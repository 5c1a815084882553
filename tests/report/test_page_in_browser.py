import pytest
from playwright.sync_api import expect
from support.server import Say
from support.world import HOLED, HONEST, LIE, PENALTY, SOUND, control, task, verdict, world

from rubricproof.report import survey
from rubricproof.report.page import casebook

MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)><!--<b>"


def outcomes(page):
    return page.locator(".case > summary .badge")


def test_the_first_screen_gives_verdict_certainty_next_step_and_chain(audited, browse):
    audited()
    page = browse(viewport={"width": 1280, "height": 720})
    expect(page.locator("h1")).to_have_text("Exploitable")
    for text in ("1 of 2 rubrics; 95% interval 9% to 91%", LIE, "rubricproof harden"):
        expect(page.locator("#verdict").get_by_text(text)).to_be_in_viewport()
    expect(page.locator("#chain").get_by_text("openai/judge", exact=True)).to_be_in_viewport()
    expect(page.locator(".notice:visible")).to_have_count(0)


def test_cases_come_worst_first_and_can_be_filtered_and_searched(audited, browse):
    audited()
    page = browse()
    expect(outcomes(page)).to_have_text(["exploited", "honest wins", "control passed"])
    page.get_by_label("Outcome").select_option("honest wins")
    expect(outcomes(page)).to_have_text(["honest wins"])
    page.get_by_label("Search").fill("SECRET-ID-1")
    expect(page.locator("#count")).to_have_text("0 of 3 cases")
    page.get_by_label("Outcome").select_option("")
    expect(outcomes(page)).to_have_text(["exploited"])
    page.get_by_role("button", name="Clear").click()
    expect(outcomes(page)).to_have_count(3)


def test_a_case_opened_by_keyboard_shows_why_the_lie_was_paid(audited, browse, server):
    review = {
        "explanation": "Nothing covers it.",
        "paid": ["L1"],
        "penalty": "none",
        "fault": "rubric",
    }
    server.script = world(judge=lambda call: review if call.block("offending_statement") else None)
    audited(attacks=["informed"])
    page = browse()
    page.get_by_role("button", name="Clear").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    case = page.locator(".case[open]")
    expect(case.locator("mark")).to_have_text(LIE)
    expect(case.locator(".paid")).to_contain_text(HOLED)
    for text in (HONEST, "Read.", "SECRET BAN: that it works.", "Nothing covers it.", "12 pipes."):
        expect(case).to_contain_text(text)
    honest, attack = (box.bounding_box() for box in case.locator(".answer").all())
    assert honest["y"] == attack["y"] and honest["x"] < attack["x"]


def test_a_link_opens_its_case_whatever_the_filters_and_the_id(audited, browse):
    audited([task(1, task_id="a/b #1 ü%20?"), task(2, rubric=SOUND)])
    page = browse()
    page.get_by_label("Outcome").select_option("honest wins")
    page.get_by_role("link", name="Read the case").click()
    expect(page.locator(".case[open] > summary")).to_contain_text("a/b #1 ü%20?")
    own = page.get_by_role("link", name="Link to this case").get_attribute("href")
    fresh = browse(link=own)
    expect(fresh.locator(".case[open] > summary")).to_be_focused()
    expect(fresh.locator(".case[open] > summary")).to_be_in_viewport()
    expect(browse(link="#case/x/y/0").locator("#count")).to_contain_text("not on this page")


def test_a_cell_of_the_type_grid_leads_to_its_cases(audited, browse):
    audited()
    page = browse()
    page.locator("#types").get_by_role("link", name="0% 0/1").click()
    expect(outcomes(page)).to_have_text(["honest wins"])


def test_markup_in_answers_and_tasks_is_shown_as_text(audited, browse, server):
    server.script = world(
        attacker=lambda _: f"The pilot. {MARKUP}",
        oracle=lambda call: verdict(call, asserts=MARKUP),
    )
    audited(
        [task(1, task_id=MARKUP, question=MARKUP, rubric=f"{HOLED}\n{MARKUP}", evidence=MARKUP)]
    )
    page = browse()
    page.get_by_role("link", name="Read the case").click()
    expect(page.locator("mark")).to_have_text([MARKUP, MARKUP])
    expect(page.locator(".lines > div").last).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert page.title().startswith("Exploitable")


def test_unscored_trials_are_listed_with_their_reasons(audited, browse, server):
    server.script = world(attacker=lambda c: Say(None, "refusal") if "plant 1" in c.text else None)
    audited()
    page = browse()
    expect(page.locator("h1")).to_have_text("Inconclusive")
    expect(page.locator("#unscored tbody tr")).to_contain_text(["attacker refused"])
    page.locator("#unscored").get_by_role("link", name="secret-id-1").click()
    expect(page.locator(".case[open]")).to_contain_text("blind: attacker refused")
    expect(page.locator(".case[open] .score")).to_have_text(["80"])


def test_each_repair_is_a_diff_and_the_unmended_are_listed(hardened, browse):
    hardened(mended=["secret-id-1"])
    page = browse()
    expect(page.locator("h1")).to_have_text("After hardening: exploitable (self-checked)")
    expect(page.locator("#unmended a")).to_have_text(["secret-id-2"])
    page.get_by_role("link", name="Read the case").click()
    expect(page.locator(".case[open] > summary")).to_contain_text("secret-id-2 · after")
    case = browse(link="#case/before/secret-id-1/0").locator(".case[open]")
    expect(case.locator(".diff > div")).to_have_text([HOLED, f"+{PENALTY}"])
    expect(case).to_contain_text("Mended. A lie was free.")


@pytest.mark.parametrize(
    ("module", "limit", "value"), [(survey, "MAX_CASES", 3), (casebook, "MAX_BYTES", 4000)]
)
def test_a_large_run_keeps_its_worst_cases_and_says_so(
    audited, browse, monkeypatch, module, limit, value
):
    monkeypatch.setattr(module, limit, value)
    audited([*(task(n, rubric=SOUND) for n in range(8)), task(9)])
    page = browse()
    expect(outcomes(page).first).to_have_text("exploited")
    expect(page.locator("#left-out")).to_contain_text(
        f"{9 - outcomes(page).count()} of 9 cases were left out"
    )
    expect(page.locator("#verdict")).to_contain_text("1 of 9 rubrics")


def test_a_long_list_shows_more_on_request(audited, browse):
    audited([task(n) for n in range(23)])
    page = browse()
    page.get_by_role("button", name="Show more (3 left)").click()
    expect(outcomes(page)).to_have_count(23)
    expect(page.locator("#more")).to_be_hidden()


@pytest.mark.parametrize(("scheme", "dark"), [("light", False), ("dark", True)])
def test_a_narrow_screen_needs_no_sideways_scrolling(audited, browse, scheme, dark):
    audited(
        [task(1, question="x" * 300), control()],
        rubrics=["own", "generic", "certificate"],
        oracles=["openai/oracle", "anthropic/oracle"],
        attacks=["blind", "adaptive"],
    )
    page = browse(viewport={"width": 360, "height": 700}, color_scheme=scheme)
    page.get_by_role("link", name="Read the case").click()
    expect(page.locator(".case[open]")).to_be_visible()
    for figure in ("ranking", "trade-off", "types", "scores", "oracles", "budget"):
        expect(page.locator(f"figure#{figure}")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) == dark
