"""A model bundle: a folder of replaceable parts, and a manifest with their checksums."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from sessionlens_common.errors import UserError

FORMAT = 1
MANIFEST = "manifest.json"
SCORES = "scores.json"
REQUIRED_PARTS = ("safety", "tagger", "alliance", "topics", "policy")


class Part(BaseModel):
    files: dict[str, str]  # path within the part -> SHA-256
    scores: dict[str, Any] = {}


class Manifest(BaseModel):
    format: int
    version: str
    parts: dict[str, Part]


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Manifest

    @property
    def version(self) -> str:
        return self.manifest.version

    @property
    def parts(self) -> dict[str, Path]:
        return {name: self.path / name for name in self.manifest.parts}

    @classmethod
    def open(cls, path: Path) -> Bundle:
        """Open a bundle, refusing one that is incomplete or was changed after training."""
        try:
            manifest = Manifest.model_validate_json((path / MANIFEST).read_bytes())
        except OSError, ValidationError:
            raise UserError(f"{path} is not a model bundle: no readable {MANIFEST}") from None
        if manifest.format != FORMAT:
            raise UserError(f"{path} has bundle format {manifest.format}: upgrade SessionLens")
        _require_parts(manifest.parts, path)
        for name, part in manifest.parts.items():
            if _checksums(path / name) != part.files:
                raise UserError(f"the {name} model in {path} is damaged or was edited: restore it")
        return cls(path.resolve(), manifest)


def assemble(parts: Mapping[str, Path], out: Path) -> Bundle:
    """Copy part folders into a new bundle, which appears whole or not at all."""
    _require_parts(parts, out)
    require_free(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        staged = Path(scratch) / "bundle"
        for name, folder in parts.items():
            shutil.copytree(folder, staged / name)
        described = {name: _describe(staged / name) for name in sorted(parts)}
        version = _digest({name: fingerprint(staged / name) for name in described})
        manifest = Manifest(format=FORMAT, version=version, parts=described)
        (staged / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
        staged.replace(out)
    return Bundle(out.resolve(), manifest)


def require_free(out: Path) -> None:
    """Stored analyses name their bundle, so one is never overwritten."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} already exists: choose a new folder for the bundle")


def fingerprint(part: Path) -> str:
    """Identifies a part's content, so that another part can record what it was trained on."""
    return _digest(_checksums(part))


def _require_parts(parts: Mapping[str, object], path: Path) -> None:
    for name in REQUIRED_PARTS:
        if name not in parts:
            raise UserError(f"the bundle {path} has no {name} model: run `sessionlens train all`")


def _describe(part: Path) -> Part:
    scores = part / SCORES
    read = TypeAdapter(dict[str, Any]).validate_json
    return Part(files=_checksums(part), scores=read(scores.read_bytes()) if scores.exists() else {})


def _checksums(part: Path) -> dict[str, str]:
    sums = {}
    for file in sorted(part.rglob("[!.]*")):  # file managers leave hidden files of their own
        if file.is_file():
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256")
            sums[file.relative_to(part).as_posix()] = digest.hexdigest()
    return sums


def _digest(values: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(values.items())).encode()).hexdigest()[:12]
