import os
import time
from contextlib import nullcontext

import pytest

from lgbench.guards.engine import build, cache, toolchain


@pytest.fixture
def engine(tmp_path, monkeypatch):
    """Returns a function that fetches the two files of a numbered engine, and lists those that it built."""
    monkeypatch.setattr(toolchain, "cache_folder", lambda: tmp_path)
    (source := tmp_path / "source").write_text("built")

    def fetch(number):
        def make():
            fetch.built.append(number)
            return nullcontext([source, source])

        return build.cached([f"e{number}", f"e{number}.json"], make, "it")

    fetch.built = []
    return fetch


def test_the_least_recently_used_engines_go(engine):
    for number in range(cache.KEPT):
        for file in engine(number):
            os.utime(file, (number, number))
    engine(0)
    folder = engine("new")[0].parent
    assert len(list(folder.iterdir())) == 2 * cache.KEPT
    engine.built.clear()
    for number in 0, 2, 1:
        engine(number)
    assert engine.built == [1]


def test_an_engine_that_was_just_handed_out_stays_until_it_has_had_time_to_start(engine, monkeypatch):
    handed = [file for number in range(cache.KEPT + 5) for file in engine(number)]
    assert all(file.exists() for file in handed)
    later = time.time() + cache.GRACE + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(list(engine("new")[0].parent.iterdir())) == 2 * cache.KEPT
