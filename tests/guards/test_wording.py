import re

import pytest

from lgbench.guards.wording import counted
from tests.conftest import ROOT

NOUNS = "episode|call|task|rule|tool|row|fault|decision|repair|line|contract|denial|label|file|write|request"
# These counts are never 1, or are no counts.
SEVERAL = re.compile(
    r"MOST|MAX|LIMIT|^_?[A-Z_]+$|^(experiment.benchmark|wanted|endpoint|len\((matches|found|changed|repeats)\):?,?|count)$"
)


@pytest.mark.parametrize(
    ("count", "said"),
    [(0, "0 calls break policies"), (1, "1 call breaks policy"), (1200, "1,200 calls break policies")],
)
def test_the_words_agree_with_the_count(count, said):
    assert counted(count, "call[s] break[s|] polic[y|ies]") == said


def test_no_message_puts_a_plural_after_a_count_that_may_be_one():
    pattern = re.compile(rf"\{{\{{? ?([^{{}}]+?) ?\}}\}}? (?:more |other )?(?:{NOUNS})s\b")
    found = [
        f"{path.name}: {match[0]}"
        for package in ("analysis", "guards", "harness")
        for kind in ("py", "html")
        for path in (ROOT / package).rglob(f"*.{kind}")
        for match in pattern.finditer(path.read_text("utf-8"))
        if not SEVERAL.search(match[1])
    ]
    assert found == []
