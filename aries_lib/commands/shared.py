"""The options and the output that several commands share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from aries_lib.io.spreadsheet import csv_text
from aries_lib.io.writing import check_output, write_text

CSV_SUFFIXES = (".csv", ".tsv", ".txt")

Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="The CSV file to write. [default: standard output]")
]
Records = Annotated[Path | None, typer.Option("--results", help="A folder of records. [default: the published ones]")]
OwnRecords = Annotated[Path | None, typer.Option("--results", help="The folder of your own records. [default: runs]")]
Column = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column of predictions to read, if several hold labels.")
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def note(text: str) -> None:
    typer.echo(text, err=True)


def write_csv(
    output: Path | None, header: Sequence[str], rows: Iterable[Sequence[object]], *, guarded: bool = True
) -> None:
    """Write to standard output, or to a file. One that is called .tsv gets tabs."""
    if output is None:
        typer.echo(csv_text(header, rows, guarded=guarded).encode(), nl=False)
        return
    check_output(output, CSV_SUFFIXES)
    delimiter = "\t" if output.suffix.lower() == ".tsv" else ","
    write_text(output, csv_text(header, rows, guarded=guarded, delimiter=delimiter))
    note(f"Wrote {output}")
