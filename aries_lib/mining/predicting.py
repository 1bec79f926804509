"""`aries predict`: labels for a table of pairs, or the argument graph of a plain text."""

from pathlib import Path

import pandas as pd
from scipy.special import softmax

from aries_lib.errors import AriesError
from aries_lib.io.reading import read_text
from aries_lib.io.spreadsheet import csv_text
from aries_lib.io.tables import SUFFIXES, has_header, named, pair_ids, read_columns
from aries_lib.io.writing import write_text
from aries_lib.mining.description import FILE_NAME, Description, read_description
from aries_lib.mining.outputs import aif_json, graph_page

MAX_WORDS = 50_000
_TEXTS = named("premise", "conclusion")


def predict_file(folder: Path, source: Path, output: Path | None, device: str) -> str:
    """Returns what it did, in words. Every fault in the input shows before a model is loaded."""
    description = read_description(folder / FILE_NAME)
    is_table = source.suffix.lower() in SUFFIXES or has_header(source, _TEXTS)
    default = source.with_name(f"{source.stem}-{'predicted.csv' if is_table else 'graph'}")
    target = output or default
    if is_table and target.suffix.lower() != ".csv":
        raise AriesError(f"The labels are written as CSV, so {target} would mislead. Give -o a name that ends in .csv.")
    stem = target.with_suffix("") if target.suffix.lower() in (".json", ".html") else target
    targets = [target] if is_table else [stem.with_name(stem.name + suffix) for suffix in (".json", ".html")]
    for path in (own for own in targets if own.resolve() in (source.resolve(), (folder / FILE_NAME).resolve())):
        raise AriesError(f"{path} is a file being read. Give -o another name.")
    return (_label_pairs if is_table else _mine_text)(folder, description, source, targets, device)


def _label_pairs(folder: Path, description: Description, source: Path, targets: list[Path], device: str) -> str:
    if not description.classes:
        raise AriesError(f"{folder} was trained on CoNLL files, and so cannot label pairs. Give it plain text.")
    lines, (premises, conclusions, ids) = read_columns(source, _TEXTS, named("id"))
    pairs = pd.DataFrame({"id": pair_ids(source, lines, ids), "premise": premises, "conclusion": conclusions})

    from aries_lib.mining.miner import load_miner
    from aries_lib.relations.training import pair_logits

    classifier = load_miner(folder, description, device, with_tagger=False).classifier
    assert classifier is not None
    chances = softmax(pair_logits(classifier, pairs), 1)
    pairs = pairs.assign(
        label=[classifier.classes[own] for own in chances.argmax(1)], confidence=chances.max(1).round(3)
    )
    write_text(targets[0], csv_text(list(pairs.columns), pairs.itertuples(index=False)))
    return f"Labelled {len(pairs):,} pairs. Wrote {targets[0]}"


def _mine_text(folder: Path, description: Description, source: Path, targets: list[Path], device: str) -> str:
    text = read_text(source).replace("\r\n", "\n").replace("\r", "\n")
    if not description.types:
        raise AriesError(
            f"{folder} was trained on a pair table, and so cannot find components. Give it a table with the columns "
            "premise and conclusion, or train on a corpus that has running text."
        )
    if not 0 < (words := len(text.split())) <= MAX_WORDS:
        raise AriesError(f"{source} has {words:,} words. Give a text of 1 to {MAX_WORDS:,}.")

    from aries_lib.mining.miner import load_miner

    (document,) = load_miner(folder, description, device).mine({source.stem: text})
    write_text(targets[0], aif_json(document))
    write_text(targets[1], graph_page(document, description))
    return (
        f"Found {len(document.units)} components and {len(document.links)} links. Wrote {targets[0]} and {targets[1]}"
    )
