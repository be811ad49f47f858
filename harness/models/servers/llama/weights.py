"""Finds a model's weights, on disk or on the Hugging Face hub, and provides them as a GGUF file."""

import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from lgbench.guards.digest import digest
from lgbench.guards.engine.cache import trim, use
from lgbench.guards.engine.toolchain import cache_folder
from lgbench.guards.errors import UserError
from lgbench.harness.models.servers.llama import build
from lgbench.harness.models.servers.llama.steps import made_once, require_extra, run_step
from lgbench.harness.support.files import replacing

_DEFAULT_QUANTISATION = "Q4_K_M"
# Raise this when a change to convert.py alters the files that it writes.
_CONVERSION = 1
_QUANTISATION = re.compile(r":([\w-]+)$")
_REPOSITORY = re.compile(r"(?P<name>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?:@(?P<revision>[\w./-]+))?")
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_DESCRIPTIONS = ("config.json", "tokenizer.json")


@dataclass(frozen=True)
class _Folder:
    """Files on this machine."""

    path: Path

    def names(self) -> list[str]:
        return sorted(file.name for file in self.path.iterdir() if file.is_file())

    def version(self, names: Sequence[str]) -> str:
        return digest([_checksum(self.path / name) for name in names])

    def fetch(self, name: str) -> Path:
        return self.path / name


@dataclass(frozen=True)
class _Commit:
    """The files of one commit of a repository on the hub."""

    repository: str
    commit: str
    files: list[str]

    @property
    def path(self) -> Path:
        from huggingface_hub import constants

        folder = "--".join(["models", *self.repository.split("/")])
        return Path(constants.HF_HUB_CACHE, folder, "snapshots", self.commit)

    def names(self) -> list[str]:
        return self.files

    def version(self, names: Sequence[str]) -> str:
        return digest([self.commit, names])

    def fetch(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        if not (self.path / name).exists():
            print(f"Downloading {name} of {self.repository} (once).", file=sys.stderr, flush=True)
        with _hub_errors(self.repository):
            return Path(hf_hub_download(self.repository, name, revision=self.commit))


@contextmanager
def _hub_errors(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client raises those of its HTTP library, which varies.
        cause = " ".join(str(error).split())[:300].rstrip(".")
        raise UserError(
            f"{repository} could not be fetched from the Hugging Face hub: {cause}. "
            "Check the name and the network, or set llama.weights to a GGUF file."
        ) from None


def _checksum(file: Path) -> str:
    """Hash a file. That takes seconds, so the result is kept for as long as the file is unchanged."""
    stat = file.stat()
    state = digest([str(file), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
    kept = cache_folder() / "checksums" / state
    if use(kept):
        return kept.read_text()
    with file.open("rb") as content:
        checksum = hashlib.file_digest(content, "sha256").hexdigest()
    with suppress(OSError, UserError), replacing(kept) as draft:
        draft.write_text(checksum)
    trim(kept.parent)
    return checksum


def _commit(repository: str, revision: str | None) -> _Commit:
    """Return the commit that `revision` named when it was first asked for, so that a run can resume."""

    def ask(scratch: Path) -> Path:
        from huggingface_hub import model_info

        with _hub_errors(repository):
            info = model_info(repository, revision=revision, timeout=60)
        files = sorted(file.rfilename for file in info.siblings or ())
        (scratch / "commit").write_bytes(msgspec.json.encode(_Commit(repository, str(info.sha), files)))
        return scratch / "commit"

    require_extra()
    kept = made_once(f"commit-{digest([repository, revision])}.json", ask)
    return msgspec.json.decode(kept.read_bytes(), type=_Commit)


@dataclass(frozen=True)
class Weights:
    """The files `names` of `source`. They are a GGUF file's parts, unless `quantisation` is to be made."""

    setting: str
    source: _Folder | _Commit
    names: list[str]
    quantisation: str = ""

    @property
    def is_converted(self) -> bool:
        return bool(self.quantisation)

    @property
    def version(self) -> str:
        """A hash that differs for any other weights."""
        version = self.source.version(self.names)
        return digest([version, self.quantisation, _CONVERSION]) if self.is_converted else version

    @property
    def path(self) -> Path:
        """Where the GGUF file is, once `fetch` has returned."""
        if self.is_converted:
            return cache_folder() / f"weights-{self.version}.gguf"
        return self.source.path / self.names[0]

    def fetch(self) -> None:
        if self.is_converted:
            made_once(self.path.name, self._convert, f"Preparing {self.setting} for llama.cpp (once).")
        else:
            for name in self.names:
                self.source.fetch(name)

    def _convert(self, scratch: Path) -> Path:
        from lgbench.harness.models.servers.llama import convert

        config, tokenizer = map(self.source.fetch, _DESCRIPTIONS)
        model = convert.describe(self.setting, config)  # before gigabytes are downloaded in vain
        shards = [self.source.fetch(name) for name in self.names if name not in _DESCRIPTIONS]
        whole, small = scratch / "whole.gguf", scratch / "quantised.gguf"
        convert.write_gguf(model, tokenizer, shards, whole)
        quantiser = build.programs() / build.QUANTISER
        run_step(f"Quantising {self.setting}", [quantiser, whole, small, self.quantisation])
        return small


def _choose(setting: str, source: _Folder | _Commit, quantisation: str) -> Weights:
    """Choose the GGUF file with this quantisation or, if there is no GGUF file, the safetensors."""
    names = source.names()
    # An `mmproj` file holds a model's vision encoder.
    files = {_PART.sub("", name) for name in names if name.endswith(".gguf") and "mmproj" not in name}
    if files:
        ending = re.compile(rf"(^|[-_./]){re.escape(quantisation)}\.gguf$", re.I)
        if not (matching := sorted(filter(ending.search, files), key=lambda name: (len(name), name))):
            raise UserError(
                f"llama.weights={setting}: no file is quantised as {quantisation}. "
                f"End the setting in :QUANTISATION, as it is in one of {', '.join(sorted(files))}."
            )
        return Weights(setting, source, [name for name in names if _PART.sub("", name) == matching[0]])
    shards = [name for name in names if re.fullmatch(r"model[\w-]*\.safetensors", name)]
    if not shards or not set(_DESCRIPTIONS) <= set(names):
        raise UserError(
            f"llama.weights={setting}: it holds no GGUF file, and no safetensors with "
            f"{' and '.join(_DESCRIPTIONS)}."
        )
    return Weights(setting, source, [*_DESCRIPTIONS, *shards], quantisation.upper())


def find_weights(setting: str) -> Weights:
    """Read `llama.weights`: a GGUF file, or FOLDER or OWNER/REPOSITORY[@REVISION], with [:QUANTISATION]."""
    if (file := Path(setting).expanduser().absolute()).is_file():
        with file.open("rb") as content:
            if content.read(4) != b"GGUF":
                raise UserError(f"llama.weights={setting}: this is not a GGUF file.")
        folder, whole = _Folder(file.parent), _PART.sub("", file.name)
        parts = [name for name in folder.names() if _PART.search(name) and _PART.sub("", name) == whole]
        return Weights(setting, folder, parts if file.name in parts else [file.name])
    place, quantisation, *_ = *_QUANTISATION.split(setting), _DEFAULT_QUANTISATION
    if (path := Path(place).expanduser().absolute()).is_dir():
        return _choose(setting, _Folder(path), quantisation)
    if repository := _REPOSITORY.fullmatch(place):
        return _choose(setting, _commit(repository["name"], repository["revision"]), quantisation)
    raise UserError(
        f"llama.weights={setting}: there is no such file or folder, and it is no OWNER/REPOSITORY of the hub."
    )
