"""`aries init`: a copy of the study to work in."""

from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(help="A new or an empty folder.")]) -> None:
    """Make a copy of the study to work in: its notebooks, its book and its published results."""
    from aries_lib.study.folders import copy_study

    copy_study(folder)
    typer.echo(f"The study is in {folder}. There, try `aries run --profile quick` and then `aries book`.")
