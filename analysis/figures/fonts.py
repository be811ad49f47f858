"""Speeds up PDF files. For each, matplotlib would read the whole of a font of 6,000 glyphs to embed a few."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from fontTools import subset
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from matplotlib.text import Text

_COMMON = {*map(chr, range(0x20, 0x7F)), *"\nτ²Δ−–…"}


@cache
def _cut_down(font: str) -> Path:
    """Return a temporary copy of a font, with only the common characters, and its plain kerning table."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True, name_IDs=["*"])
    options.name_legacy, options.name_languages, options.font_number = True, ["*"], 0
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(_COMMON))
    with subset.load_font(font, options) as whole:
        subsetter.subset(whole)
        whole.save(path := Path(folder, Path(font).name))
    return path


@contextmanager
def small_fonts(figure: Figure) -> Iterator[None]:
    """Inside the block, each text that has only common characters is set in a small copy of its font."""
    with ExitStack() as stack:
        for text in figure.findobj(Text):
            if text.get_text() and _COMMON.issuperset(text.get_text()):
                properties = text.get_fontproperties()
                stack.callback(text.set_fontproperties, properties.copy())
                # The size makes no difference to the file, and each new one would start another search.
                (sizeless := properties.copy()).set_size(10)
                properties.set_file(_cut_down(findfont(sizeless)))
        yield
