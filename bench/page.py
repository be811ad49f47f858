"""How long the page keeps its reader waiting, with 834 made-up episodes and with 20,850.

A figure is the CPU time of Chromium's main thread from an action until its result is shown.
"""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from bench.measure import Row, scaled
from lgbench.analysis import write_report
from tests.analysis.synthetic import MODELS, save, sweep


def _waits(page: Page, report: Path) -> dict[str, float]:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1000 * float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

    def wait(script: str, shown: str) -> Callable[[], object]:
        return lambda: (
            page.evaluate(script),
            page.wait_for_function(f"() => document.querySelector({shown!r})"),
        )

    actions = {
        "open": lambda: page.goto(report.as_uri()),
        "list": wait("location.hash = 'episodes'", "#list a"),
        "filter": wait("location.hash = 'episodes?arm=lg&outcome=denial&q=retail'", "#list a[href*=retail]"),
        "open an episode": wait("document.querySelector('#list a').click()", ".call"),
    }
    waits, before = {}, 0.0
    for name, act in actions.items():
        act()
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        waits[name], before = (now := busy()) - before, now
    return waits


def measure(size: float = 1) -> list[Row]:
    trials = scaled(5, size)
    with tempfile.TemporaryDirectory() as folder:
        runs = (
            save(Path(folder, "small"), sweep(MODELS[:1])),
            save(Path(folder, "large"), sweep(trials=trials)),
        )
        reports = [write_report(run, figures=False).page for run in runs]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            small, large = (_waits(browser.new_page(), report) for report in reports)
    return [
        Row(
            f"the page of 834 episodes: {name}", small[name], "ms", f"{4170 * trials:,} episodes", large[name]
        )
        for name in small
    ]
