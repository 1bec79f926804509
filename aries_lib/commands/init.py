"""`aries init`: a copy of the study to work in."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from aries_lib.errors import AriesError
from aries_lib.io.reading import find_files
from aries_lib.io.writing import make_folder, replacing, write_text


def init(folder: Annotated[Path, typer.Argument(help="A new or an empty folder.")]) -> None:
    """Make a copy of the study to work in: its notebooks, its book and its published results."""
    from aries_lib.experiment.folders import STUDY_PARTS, original_study

    original = original_study()
    if existing := [folder / name for name in STUDY_PARTS if (folder / name).exists()]:
        raise AriesError(f"{existing[0]} exists already. Give a new or an empty folder.")
    if any(folder.resolve().is_relative_to(original / name) for name in STUDY_PARTS):
        raise AriesError(f"{folder} lies inside what would be copied. Give a folder elsewhere.")
    make_folder(folder)
    for name in STUDY_PARTS:
        part = original / name
        for path in find_files(part, "*") if part.is_dir() else [part]:
            if "__pycache__" not in path.parts:
                with replacing(folder / path.relative_to(original)) as scratch:
                    shutil.copyfile(path, scratch)
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", "_build/\nruns/\n/labs/\n/marking/\n__pycache__/\n")
    typer.echo(f"The study is in {folder}. There, try `aries run --profile quick` and then `aries book`.")
