"""Where the study's notebooks, published records and a user's runs are."""

import os
import shutil
from pathlib import Path

from aries_lib.errors import AriesError
from aries_lib.io.reading import find_files
from aries_lib.io.writing import make_folder, replacing, write_text
from aries_lib.study.parameters import RunParameters, file_stem

_LIBRARY_HOME = Path(__file__).resolve().parents[2]
# What `aries init` copies. A wheel holds it beside the library, and in a clone it is the clone's own.
_PARTS = ("_config.yml", "_toc.yml", "book", "notebooks", "results")


def _is_study(folder: Path) -> bool:
    return (folder / "_config.yml").is_file() and (folder / "notebooks" / "seqcls.ipynb").is_file()


def _nearest_study() -> Path | None:
    """The copy of the study that the user is in, or else the clone that this library runs from."""
    return next(filter(_is_study, (Path.cwd(), *Path.cwd().parents, _LIBRARY_HOME)), None)


def _original() -> Path:
    return _LIBRARY_HOME if _is_study(_LIBRARY_HOME) else _LIBRARY_HOME / "aries_study_files"


def project_folder() -> Path:
    if (folder := _nearest_study()) is None:
        raise AriesError("This is not a copy of the study. Make one with `aries init DIR`, and run this inside it.")
    return folder


def published_folder() -> Path:
    return (_nearest_study() or _original()) / "results"


def copy_study(target: Path) -> None:
    """Overwrites nothing."""
    for name in (own for own in _PARTS if (target / own).exists()):
        raise AriesError(f"{target / name} exists already. Give a new or an empty folder.")
    if any(target.resolve().is_relative_to(_original() / name) for name in _PARTS):
        raise AriesError(f"{target} lies inside what would be copied. Give a folder elsewhere.")
    make_folder(target)
    for name in _PARTS:
        source = _original() / name
        for path in find_files(source, "*") if source.is_dir() else [source]:
            with replacing(target / path.relative_to(_original())) as scratch:
                shutil.copyfile(path, scratch)
    if not (target / ".gitignore").exists():
        write_text(target / ".gitignore", "_build/\nruns/\n")


def runs_folder() -> Path:
    return Path(os.environ.get("ARIES_RUNS") or project_folder() / "runs").absolute()


def byproducts_folder(results: Path) -> Path:
    """Where a run's executed notebook and weights go: beside its record, but never among the published ones."""
    return runs_folder() if results.resolve() == published_folder().resolve() else results


def weights_path(results: Path, parameters: RunParameters, identity: str) -> Path:
    return byproducts_folder(results) / "weights" / f"{file_stem(parameters, identity)}.safetensors"
