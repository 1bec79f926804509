"""`aries benchmark`: measure speed."""

from pathlib import Path
from typing import Annotated

import typer

from aries_lib.errors import unknown_choice


def benchmark(
    part: Annotated[
        str,
        typer.Option(help="'training', 'large-model', or 'scoring' for the commands that need no model."),
    ] = "training",
    corpus: Annotated[str, typer.Option(help="The corpus whose training pairs are timed.")] = "mtc",
    profile: Annotated[
        str | None,
        typer.Option(
            help="The profile whose seqcls encoder is timed. [default: cpu, or reconstructed for large-model]"
        ),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, help="How long to time a recipe whose batches are random.")] = 40,
    results: Annotated[Path | None, typer.Option(help="Where the record goes. [default: runs]")] = None,
) -> None:
    """Measure speed. Run it on an idle machine."""
    from aries_lib.benchmark.large_model import benchmark_large_model
    from aries_lib.benchmark.scoring import benchmark_scoring
    from aries_lib.benchmark.training import benchmark_training
    from aries_lib.experiment.folders import runs_folder

    folder = results or runs_folder()
    parts = {
        "training": benchmark_training(corpus, profile or "cpu", seconds, folder),
        "large-model": benchmark_large_model(corpus, profile or "reconstructed", folder),
        "scoring": benchmark_scoring(folder),
    }
    if part not in parts:
        raise unknown_choice("part", part, parts)
    for line in parts[part]:
        typer.echo(line)
