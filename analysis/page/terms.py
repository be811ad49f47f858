"""Finds the arms and terms that a part of the page uses, so that it can explain them."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from lgbench.analysis.labels import arm_order, family

_GLOSSARY = msgspec.yaml.decode(Path(__file__).with_name("terms.yaml").read_bytes())


def explain(arms: Iterable[str], texts: Iterable[str]) -> dict[str, str]:
    """Return the meaning of each of these arms that we ship, and then of each term that the texts use."""
    names = sorted({name for arm in arms for name in family(arm).split("+")}, key=arm_order)
    found = {name: _GLOSSARY["arms"][name] for name in names if name in _GLOSSARY["arms"]}
    text = " ".join(texts)
    terms = _GLOSSARY["terms"].items()
    return found | {term: meaning for term, (pattern, meaning) in terms if re.search(pattern, text, re.I)}
