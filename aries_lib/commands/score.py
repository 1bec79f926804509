"""`aries score`: score any system's predictions."""

import json
from pathlib import Path
from typing import Annotated

import typer

from aries_lib.commands.shared import Json, note


def relations(
    gold: Annotated[str, typer.Argument(help="A table with id and label, such as an export; or a corpus name.")],
    predicted: Annotated[Path, typer.Argument(help="A table with id, and label or predicted.")],
    split: Annotated[str | None, typer.Option(help="train, dev or test. [default: what PREDICTED covers]")] = None,
    against: Annotated[
        str | None, typer.Option(metavar="SYSTEM", help="A published system. [default: the best on development]")
    ] = None,
    add: Annotated[str | None, typer.Option(metavar="NAME", help="Put it on the leaderboard, by this name.")] = None,
    results: Annotated[Path | None, typer.Option(help="Where --add writes its record. [default: runs]")] = None,
    as_json: Json = False,
) -> None:
    """Score relation labels, joined on their ids."""
    from aries_lib.metrics.relation_report import relation_report
    from aries_lib.study.scoring import score_files

    scores = score_files(gold, predicted, split=split, against=against, name=add, results=results, note=note)
    typer.echo(json.dumps(scores, indent=2) if as_json else relation_report(scores))


def spans(
    file: Annotated[Path, typer.Argument(help="A token, its gold tag and its predicted tag on each line.")],
    strict: Annotated[
        bool, typer.Option("--strict", help="Count only spans that are well formed in IOB2 or BIOES.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Score component extraction by spans and by tags."""
    from aries_lib.metrics import score_spans
    from aries_lib.metrics.tag_files import read_tag_file, span_report

    scores = score_spans(*read_tag_file(file), strict=strict)
    typer.echo(json.dumps(scores, indent=2) if as_json else span_report(scores))
