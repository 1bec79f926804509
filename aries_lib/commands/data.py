"""`aries data`: the corpora, and their pairs."""

from pathlib import Path
from typing import Annotated

import typer

from aries_lib.commands.shared import Output, note, write_csv
from aries_lib.errors import AriesError
from aries_lib.io.spreadsheet import guard


def status() -> None:
    """Show which corpora and word vectors are there, and whether they are whole."""
    from aries_lib.corpora.registry import SAMPLES
    from aries_lib.corpora.resources import resources
    from aries_lib.corpora.status import resource_status
    from aries_lib.corpora.store import data_folder

    typer.echo(f"ARIES_DATA is {data_folder()}")
    for name, resource in resources().items():
        typer.echo("{:11}{:9}{}".format(name, *resource_status(resource)))
    typer.echo(f"Built in, model-written and model-labelled: {', '.join(SAMPLES)}")


def fetch(
    names: Annotated[list[str], typer.Argument(help="Names from `aries data status`, or 'all'.")],
    force: Annotated[bool, typer.Option("--force", help="Download again. The earlier copy is moved aside.")] = False,
) -> None:
    """Download corpora and word vectors, and verify them."""
    from aries_lib.corpora.download import fetch_named

    raise typer.Exit(int(not fetch_named(names, force, typer.echo, note)))


def pairs(
    source: Annotated[str, typer.Argument(help="A corpus name, or the path of a file or folder.")],
    output: Output = None,
    split: Annotated[str, typer.Option(help="'document', or 'pair' for the paper's random split.")] = "document",
    matched: Annotated[bool, typer.Option("--matched", help="Write the distance-matched test set instead.")] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Put no apostrophe before text that a spreadsheet would run.")
    ] = False,
) -> None:
    """Write a corpus's labelled pairs and their splits."""
    from aries_lib.relations import load_pairs

    if output and output.exists() and Path(source).exists() and output.samefile(source):
        raise AriesError(f"{output} is the file being read. Give -o another name.")
    corpus = load_pairs(source, split)
    if matched and not corpus.has_positions:
        raise AriesError(f"{source} has no positions, and so no distance-matched set. Leave out --matched.")
    if len(corpus.left_out):
        typer.echo(f"Left out, for giving one pair two labels: {', '.join(corpus.left_out['id'].unique())}", err=True)
    columns = ["id", "document", "split", "premise", "conclusion", "label"]
    table = (corpus.matched if matched else corpus.pairs)[columns]
    if not verbatim and (risky := sum(guard(cell) != cell for cell in table.to_numpy().flat)):
        typer.echo(
            f"Cells that got an apostrophe, lest a spreadsheet run them: {risky}. --verbatim omits it.", err=True
        )
    write_csv(output, columns, table.itertuples(index=False), guarded=not verbatim)
