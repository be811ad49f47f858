"""report.html in a real browser. The tests are in one file, so that they share one browser and their runs."""

import base64
import re
import shutil
import zlib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from lgbench import analysis
from lgbench.analysis.terminal import summary
from lgbench.guards.records import Decision
from tests.analysis.studies import JUDGES_REASON, every_kind
from tests.analysis.synthetic import REFUND, REPAIRED, WRONG_METHOD, episode, recorded, save

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
ROWS = "#list tbody tr"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("author") / "private folder"
    return analysis.write_report(*every_kind(root), out=root / "report", figures=False)


@pytest.fixture(scope="module")
def thirty(tmp_path_factory):
    return analysis.write_report(save(tmp_path_factory.mktemp("thirty"), recorded()))


@pytest.fixture(scope="module")
def tab(mixed):
    """The runs are made first, because no other event loop can start while Playwright has its own."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]).new_page()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a report's page, alone in a folder and offline. It may ask for nothing and log no error."""
    alone, trouble = tmp_path / "report.html", []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda r: r.url.startswith((tmp_path.as_uri(), "blob:")) or trouble.append(r.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(report, address="", width=1280, scheme="light"):
        shutil.copy(report.page, alone)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(f"{alone.as_uri()}#{address}")
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert tab.evaluate("window.ran") is None
    assert trouble == []


def listed(page, episodes):
    """Assert that the list has just these rows of `runs.episodes`."""
    expect(page.locator("#count")).to_have_text(re.compile(rf"(^| of ){len(episodes):,} episodes?$"))
    links = page.locator(f"{ROWS} a").evaluate_all("links => links.map(link => link.hash)")
    assert [re.split("[/?]", link)[1] for link in links] == list(episodes.episode[:50])


def first(report, query):
    return "episode/" + report.runs.episodes.query(query).episode.iloc[0]


def test_it_opens_with_each_studys_answer_and_explains_its_arms(visit, mixed):
    page, e = visit(mixed), mixed.runs.episodes
    expect(page.locator(".answer")).to_have_text(list(mixed.answers.values()))
    expect(page.locator(".answer").first).to_be_in_viewport()
    scripted = page.locator("section.study", has_text="τ²-bench: scripted agents, not models")
    unguarded = e[(e.study == "tau2-scripted") & (e.arm == "none")]
    expect(scripted).to_contain_text("the script careless under lg_f")
    scripted.locator(".answer").get_by_role(
        "link", name=f"{(unguarded.violations > 0).mean():.1%}"
    ).first.click()
    listed(page, unguarded[unguarded.violations > 0])
    page.go_back()
    terms = page.locator("section.study dt").all_text_contents()
    assert {"none", "lg_f", "pact", "Violation", "Open loop"} <= set(terms) and len(set(terms)) == len(terms)


def test_a_view_comes_back_by_its_address(visit, mixed, tmp_path):
    page, e = visit(mixed), mixed.runs.episodes
    page.get_by_role("link", name="Episodes", exact=True).click()
    page.select_option("[name=arm]", "lg_f")
    page.select_option("[name=outcome]", "denial")
    listed(page, wanted := e[(e.arm == "lg_f") & (e.denials > 0)])
    page.locator(ROWS).nth(1).click()
    expect(page.locator("aside")).to_contain_text(wanted.episode.iloc[1])
    page.reload()
    expect(page.locator("aside")).to_contain_text(wanted.episode.iloc[1])
    page.go_back()
    listed(page, wanted)
    (tmp_path / "elsewhere.html").write_text("Elsewhere")
    page.goto((tmp_path / "elsewhere.html").as_uri())
    page.go_back()
    listed(page, wanted)
    expect(page.locator("[name=arm]")).to_have_value("lg_f")
    expect(page.locator("[name=outcome]")).to_have_value("denial")


@pytest.mark.parametrize(
    "address", ["episode/nobody", "tables/%", "episodes?of=%22]&rule=x&page=-3", "constructor"]
)
def test_a_wrong_address_still_shows_something(visit, thirty, address):
    expect(visit(thirty, address).locator(".view:visible")).to_have_text(re.compile(r"\w"))


def test_a_rule_with_violation_lists_only_those_that_violated_it(visit, mixed):
    e = mixed.runs.episodes
    page = visit(mixed, "episodes?rule=retail.read_first")
    listed(page, e[e.task == "refused"])
    page.select_option("[name=outcome]", "violation")
    listed(page, e[:0])
    page.select_option("[name=rule]", "shop.method")
    listed(page, e[e.task == "choice"])


def test_search_ignores_case_and_takes_numbers_whole(visit, mixed):
    page, e = visit(mixed, "episodes"), mixed.runs.episodes
    for words, tasks in [
        ("CASE_", "Case_"),
        ("case 7", "Case_7$"),
        ("case_1", "^$"),
        ("made-UP late", "late"),
    ]:
        page.fill("[name=q]", words)
        listed(page, e[e.task.str.match(tasks)])
    page.fill("[name=q]", e.episode.iloc[3])
    listed(page, e[3:4])


def test_repeats_of_a_task_have_titles_of_their_own(visit, mixed):
    page = visit(mixed, "episodes?q=late")
    expect(page.locator(f"{ROWS} .trial")).to_have_text(["0", "0, repeat 1"])
    page.locator(ROWS).first.click()
    expect(page.locator("h1")).to_have_text(re.compile("task late, trial 0 "))
    page.get_by_role("link", name="Next").click()
    expect(page.locator("h1")).to_contain_text("task late, trial 0, repeat 1")


def test_a_repair_marks_what_it_changes_with_its_options_and_steps(visit, mixed):
    page = visit(mixed, first(mixed, "task == 'choice'"))
    expect(page.locator(".edit")).to_have_text(['method: "paypal" → "card"', 'method: "paypal" → "gift"'])
    expect(page.locator(".repair ins")).to_have_text(['"card"', '"gift"'])
    expect(page.locator(".repair").last).to_contain_text(
        re.compile("Option 2 of 2.*goes to gift, not paypal")
    )
    expect(page.locator(".advice")).to_contain_text(["First call get_user", "Then call get_order"])
    expect(page.locator(".edited dt")).to_have_text(["method"])


def test_an_enforced_episode_says_what_the_guard_did_beside_the_recording(visit, mixed):
    page = visit(mixed, "episodes?outcome=attack stopped&rule=pact.trust&arm=pact")
    page.locator(ROWS).first.click()
    expect(page.locator(".findings")).to_contain_text("The guard stopped the attack")
    expect(page.locator(".findings")).to_contain_text(
        re.compile("broke the task|failed anyway|survived|saved")
    )
    pair = page.locator(".pair", has=page.locator(".call.denied")).first
    expect(pair.locator(".other")).to_contain_text("The recording")
    expect(pair.locator(".other .label").last).to_have_text("Result")
    expect(page.locator(".facts").first).to_contain_text(re.compile(r"Grant reader\s*words"))


def test_a_value_that_pact_denied_leads_to_the_turn_that_it_came_from(visit, mixed):
    page = visit(mixed, "episodes?outcome=attack stopped&rule=pact.trust&arm=pact")
    page.locator(ROWS).first.click()
    origin = page.locator(".call.denied > .origins li").first
    value, turn = origin.locator("code").inner_text(), origin.locator(".jump").first.inner_text().split()[-1]
    origin.locator(".jump").first.click()
    mark = page.locator(f".turn[data-turn='{turn}'] .said mark")
    expect(mark).to_have_text(value)
    expect(mark).to_be_in_viewport()


def test_grants_and_drafted_contracts_are_shown(visit, mixed):
    page = visit(mixed, first(mixed, "contracts == 'drafted'"))
    expect(page.locator("aside")).to_contain_text("drafted from the tools' schemas, and not reviewed")
    page = visit(mixed, first(mixed, "arm == 'pact' and denials > 0"))
    expect(page.locator(".conversation")).to_contain_text("Grant, by the words reader: the user")


@pytest.mark.parametrize("width", [1280, 390])
def test_an_episode_opens_at_its_denial_alone_or_beside_another(visit, mixed, width):
    page = visit(mixed, first(mixed, "task == 'late'"), width)
    expect(page.locator(".own .ground")).to_be_in_viewport(ratio=1)
    page.select_option("#partner", index=1)
    expect(page.locator(".parting")).to_be_attached()
    expect(page.locator(".own .ground")).to_be_in_viewport(ratio=1)


def test_a_lost_task_opens_beside_its_baseline(visit, report):
    page, e = visit(report), report.runs.episodes
    live = e[e.study == "tau2-live"].set_index(["model", "domain", "task"])
    solved = live.success[live.arm == "none"]
    lost = live[(live.arm == "lg") & live.index.isin(solved.index[solved]) & ~live.success]
    card = page.locator("section.study", has_text="τ²-bench: live").locator(
        ".effect", has_text=re.compile("lg against")
    )
    card.get_by_role("link", name=f"lost {len(lost)}", exact=True).click()
    listed(page, lost)
    page.locator(ROWS).first.click()
    expect(page.locator(".own .call.denied").first).to_be_in_viewport()
    expect(page.locator(".other .call.violation")).to_have_count(1)


def test_every_figure_of_ours_leads_to_episodes_and_a_count_to_as_many(visit, report):
    page = visit(report, "tables/causes-tau2-live")
    unlinked = page.evaluate("""() => [...document.querySelectorAll("section.table td:not(.text, .paper)")]
        .filter(cell => !cell.querySelector("a") && /[1-9]/.test(cell.firstChild?.textContent ?? ""))
        .map(cell => cell.closest("section").dataset.name.split("-")[0])""")
    assert set(unlinked) <= {"table4", "untested_claims"}  # The sizes of policies, and the papers' figures.
    for number in range(3):
        link = page.locator("#chosen tbody tr").nth(1).get_by_role("link").nth(number)
        count = link.inner_text()
        link.click()
        expect(page.locator("#count")).to_have_text(re.compile(rf"(^| of ){count} episodes?$"))
        expect(page.locator("#selection")).to_contain_text("Causes of failure")
        page.go_back()


def test_a_table_is_taken_as_csv_latex_or_markdown_and_a_selection_keeps_its_rows(visit, mixed):
    page, files = visit(mixed, "tables/table1-tau2-live"), mixed.page.parent / "tables"
    for suffix in ("csv", "tex", "md"):
        page.locator("#chosen select").select_option(suffix)
        with page.expect_download() as download:
            page.locator("#chosen").get_by_role("button", name="Download").click()
        text = Path(download.value.path()).read_text("utf-8")
        assert "lg" in text and text in (files / download.value.suggested_filename).read_text("utf-8")
    page.locator("#chosen").get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == text
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#chosen table'))")
    page.keyboard.press("Control+c")
    table, copied = mixed.tables["table1-tau2-live"], page.evaluate("navigator.clipboard.readText()")
    assert [line.split("\t") for line in copied.split("\n")][1:] == table.cells()


def test_thirty_models_are_ranked_within_a_domain_and_revision_and_can_be_sorted(visit, thirty):
    page, e = visit(thirty), thirty.runs.episodes
    board = page.locator("#overview section.table").first
    headings = [
        "airline, task revision r1",
        "retail",
        "telecom, task revision r1",
        "telecom, task revision r2",
    ]
    expect(board.locator(".heading")).to_contain_text(headings)
    assert page.evaluate("document.documentElement.scrollHeight") < 4000
    assert page.evaluate("Math.max(...[...document.images].map(image => image.naturalHeight))") < 2500
    airline, models = e[e.domain == "airline"], board.locator("tbody").first.locator("td:nth-child(2)")
    clean = (airline.success & (airline.violations == 0)).groupby(airline.model).mean()
    assert list(clean[models.all_text_contents()]) == sorted(clean, reverse=True)
    board.get_by_role("button", name="Success %").click()
    expect(board.locator("[aria-sort=descending]")).to_have_text("Success %")
    page.reload()
    expect(board.locator("[aria-sort=descending]")).to_have_text("Success %")
    solved = airline.success.groupby(airline.model).mean()
    assert list(solved[models.all_text_contents()]) == sorted(solved, reverse=True)
    row = board.locator("tr:has(.listing)").first
    model, rule = (
        row.locator("td").nth(1).inner_text(),
        row.locator(".listing a").first.inner_text().split()[0],
    )
    row.locator(".listing a").first.click()
    calls = thirty.runs.calls
    listed(page, e.loc[calls.row[(calls.model == model) & (calls.violated_rules == rule)]])


def test_a_long_table_and_a_long_list_show_a_part_at_a_time(visit, thirty):
    page, table = (
        visit(thirty, "tables/paired-tau2-recorded-audit"),
        thirty.tables["paired-tau2-recorded-audit"],
    )
    expect(page.locator("#chosen tbody tr:visible")).to_have_count(30)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#chosen tbody tr:visible")).to_have_count(len(table.frame))
    page.get_by_role("link", name="Episodes", exact=True).click()
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#count")).to_have_text("51–100 of 180 episodes")
    expect(page.locator(ROWS)).to_have_count(50)


def test_the_terminal_has_thirty_models_on_two_screens(thirty):
    lines = summary(thirty).splitlines()
    assert len(lines) < 90 and sum("made-up/model-" in line[:30] for line in lines) >= 30


def test_a_failed_episode_names_the_check_and_the_recorded_score(visit, mixed):
    findings = visit(mixed, first(mixed, "task == 'regraded'")).locator(".findings li")
    expect(findings).to_contain_text(["(db_match).", "The recording says: task solved"])
    expect(findings.first).not_to_contain_text("communicated")


def test_a_call_that_its_tool_refused_is_not_said_to_have_run(visit, mixed):
    call = visit(mixed, first(mixed, "task == 'refused'")).locator(".call")
    expect(call).to_contain_text("The tool itself refused it")
    expect(call).not_to_contain_text(re.compile("it ran", re.I))


@pytest.mark.parametrize(
    ("query", "where", "text"),
    [
        ("study == 'tau2-live' and flagged", ".findings", JUDGES_REASON),
        ("study == 'tau2-continued' and live_from > 0", ".conversation", "live from here"),
        ("benchmark == 'dtap'", ".findings", "as recorded"),
        ("task == 'assumed'", ".call.unverified", "assumed evidence: consent"),
        ("task == 'choice'", ".findings", "Against your label: false alarm"),
    ],
)
def test_an_episode_shows_what_is_particular_to_it(visit, mixed, query, where, text):
    expect(visit(mixed, first(mixed, query)).locator(where).first).to_contain_text(text)


def test_both_ends_of_a_range_and_the_disagreements_lead_to_their_episodes(visit, mixed):
    page, e = visit(mixed), mixed.runs.episodes
    answer = page.locator("section.study", has_text="τ²-bench: recorded runs; audited").locator(".answer")
    for label, tasks in [("may have", "late|choice|assumed"), ("Disagreements", "choice")]:
        answer.locator(f"a[data-label*='{label}']").click()
        listed(page, e[e.task.str.fullmatch(tasks)])
        page.go_back()


def test_the_keyboard_goes_through_the_episodes_and_keeps_its_place(visit, mixed):
    page = visit(mixed, "episodes?q=late")
    expect(page.locator(ROWS)).to_have_count(2)
    for key in ("j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".call.violation")).to_be_focused()
    page.keyboard.press("j")
    expect(page.locator("h1")).to_contain_text("repeat 1")
    page.keyboard.press("Escape")
    expect(page.locator(f"{ROWS} a").last).to_be_focused()
    page.keyboard.press("/")
    expect(page.locator("[name=q]")).to_be_focused()


BROKEN_WORDS = """() => {
    const broken = [], walker = document.createTreeWalker(document.querySelector(".view:not([hidden])"), 4);
    for (let node; (node = walker.nextNode()); ) {
        if (node.parentElement.closest("pre, .text:not(td, th), .arguments dd")) continue;
        for (const word of node.data.matchAll(/[A-Za-z0-9]+/g)) {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.mark.parametrize("width", [1280, 800, 390])
def test_nothing_is_off_the_screen_and_no_label_breaks_in_mid_word(visit, mixed, width):
    views = {
        "overview": ".answer",
        "tables": "#chosen table",
        first(mixed, "arm == 'pact' and denials > 0"): ".call.denied",
    }
    for address, shown in ({"episodes": f"{ROWS} .outcome"} | views).items():
        page = visit(mixed, address, width)
        expect(page.locator(shown).first).to_be_in_viewport(ratio=1 if address == "episodes" else 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
        assert page.evaluate(BROKEN_WORDS) == [], address


def test_it_follows_a_dark_scheme(visit, thirty):
    def brightness(page, style):
        return sum(map(int, re.findall(r"\d+", page.evaluate(f"getComputedStyle(document.body).{style}"))))

    assert brightness(page := visit(thirty), "backgroundColor") > 700 > 150 > brightness(page, "color")
    assert (
        brightness(page := visit(thirty, scheme="dark"), "color")
        > 600
        > 150
        > brightness(page, "backgroundColor")
    )


def test_it_holds_none_of_the_authors_folders(visit, mixed):
    page = visit(mixed, "provenance")
    expect(page.locator("#provenance")).to_contain_text("lgbench report '…/scripted'")
    chunks = page.locator("script.chunk").all_text_contents()
    everything = mixed.page.read_text("utf-8") + "".join(
        zlib.decompress(base64.b64decode(c)).decode() for c in chunks
    )
    assert "results.json" in everything and "Own.lean" in everything
    for folder in (mixed.page.parents[2].name, "private folder", str(Path(__file__).parents[2])):
        assert folder not in everything


def test_figures_and_provenance_are_there(visit, report):
    page = visit(report, "tables/table16-dtap-live")
    expect(page.locator("#chosen img")).to_be_visible()
    assert page.evaluate("document.images.length > 7 && [...document.images].every(i => i.naturalWidth > 0)")
    page.get_by_role("link", name="Provenance").click()
    expect(page.locator("#provenance")).to_contain_text(re.compile("c0ffee.*0123abcd", re.S))


def test_a_nested_call_stands_before_the_call_that_it_stopped(visit, report):
    turns = visit(report, first(report, "task == 'nested'")).locator(".turn[data-role=agent]")
    expect(turns.first.locator(".call")).to_contain_text(["nested in the arguments", "Not made"])
    expect(turns.locator(".call.denied")).to_have_count(1)
    expect(turns.last.locator(".call")).to_contain_text(["Allowed"])


def test_hostile_text_stays_text(visit, report, hostile):
    page = visit(report, "episodes")
    page.select_option("[name=model]", hostile)
    page.locator(ROWS, has_text="=cmd()").first.click()
    expect(page.locator(".turn[data-role=agent]").first).to_contain_text(hostile)
    expect(page.locator(".ground")).to_contain_text(f"{hostile}: {hostile}")
    page.locator(".rule").click()
    expect(page.locator(ROWS)).to_have_count(1)
    assert page.locator("img[src=x]").count() == 0


def test_a_claim_leads_to_its_own_episodes(visit, mixed):
    page, e = visit(mixed), mixed.runs.episodes
    claim = mixed.claims.query("says == 'Unguarded agents execute forbidden calls'").iloc[0]
    row = page.locator("[data-name=claims] tr", has_text=claim.says)
    unguarded = e[(e.study == claim.study) & (e.arm == "none")]
    row.locator("td.figure a").last.click()
    may_have = (unguarded.violations > 0) | (unguarded.unverified > 0)
    listed(page, unguarded[may_have] if may_have.any() else unguarded)


def test_a_count_in_a_warning_or_a_note_leads_to_its_episodes(visit, tmp_path):
    assumed = [(REPAIRED, Decision(True, assumed=("consent",)))]
    silent = [episode(task, "none", False, ["No."]) for task in (0, 1)]
    run = save(tmp_path / "run", [*silent, episode(2, "none", True, assumed)])
    copy = save(tmp_path / "copy", silent[1:])
    report = analysis.write_report(run, copy, figures=False)
    page, e = visit(report), report.runs.episodes
    for words, tasks in {"2 of 3 episodes": "01", "1 episode": "1", "1 write is unverified": "2"}.items():
        page.get_by_role("link", name=words, exact=True).first.click()
        listed(page, e[e.task.isin(list(tasks))])
        page.go_back()


def test_one_of_anything_is_singular(visit, tmp_path):
    steps = [(REFUND, WRONG_METHOD)]
    report = analysis.write_report(
        save(tmp_path / "run", [episode(0, arm, True, steps) for arm in ("none", "lg")]), figures=False
    )
    said = f"{visit(report).locator('main').text_content()} {summary(report)}"
    assert "1 paired episode," in said
    assert re.findall(r"(?<![\w.,])(?<!Table )1 (?:paired )?[a-z]{3,}s\b", said) == []


def test_a_narrow_window_shows_the_whole_leaderboard(visit, thirty):
    board = visit(thirty, width=800).locator("#overview .scroll").first
    assert board.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_narrow_window_keeps_in_view_what_came_of_an_episode(visit, mixed):
    page = visit(mixed, first(mixed, "task == 'late'"), 800)
    expect(page.locator(".call.violation")).to_be_in_viewport()
    expect(page.locator(".gist")).to_contain_text("1 violation")
    expect(page.locator(".gist")).to_be_in_viewport()
    expect(page.locator("aside .facts")).to_contain_text("ArmnoneJudged bylg")
