"""`aries predict`: labels for pairs, or the argument graph of a text."""

from pathlib import Path
from typing import Annotated

import typer

from aries_lib.commands.shared import Device, note


def predict(
    model: Annotated[Path, typer.Argument(help="A folder that `aries train` wrote.")],
    source: Annotated[Path, typer.Argument(help="A table of premises and conclusions, or a plain text.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="F.csv, or for a text, F for F.json and F.html. [default: a new file beside SOURCE]"
        ),
    ] = None,
    device: Device = "auto",
) -> None:
    """Label pairs, or find the argument graph of a text."""
    from aries_lib.mining.predicting import predict_file

    typer.echo(predict_file(model, source, output, device, note))
