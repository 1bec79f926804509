"""`aries predict`: labels for a table of pairs, or the argument graph of a plain text."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
from scipy.special import softmax

from aries_lib.errors import AriesError
from aries_lib.io.reading import read_text, unix_lines
from aries_lib.io.spreadsheet import csv_text
from aries_lib.io.tables import SUFFIXES, has_header, named, pair_ids, read_columns
from aries_lib.io.writing import check_output, replacing, write_text
from aries_lib.mining.description import FILE_NAME, MODEL_FILES, Description, read_description
from aries_lib.mining.outputs import aif_json, graph_page
from aries_lib.relations.structures import window_pairs

MAX_WORDS = 50_000
_TEXTS = named("premise", "conclusion")
_GRAPH_SUFFIXES = (".json", ".html")
# A graph's name may hold a dot, as in `draft.2`. With one of these after it, the user expects another kind of file.
_OTHER_SUFFIXES = (*SUFFIXES, ".xls", ".ods", ".txt", ".xml", ".docx", ".pdf", ".png", ".svg")
Say = Callable[[str], None]


def predict_file(folder: Path, source: Path, output: Path | None, device: str, say: Say) -> str:
    """Returns what it did, in words. Every fault in the input and the output shows before a model is loaded."""
    description = read_description(folder / FILE_NAME)
    is_table = source.suffix.lower() in SUFFIXES or has_header(source, _TEXTS)
    reading = [source, *(folder / name for name in MODEL_FILES)]
    if is_table:
        targets = [output or source.with_name(f"{source.stem}-predicted.csv")]
        check_output(targets[0], [".csv"], reading)
    else:
        targets = _graph_files(output or source.with_name(f"{source.stem}-graph"))
        for path, suffix in zip(targets, _GRAPH_SUFFIXES, strict=True):
            check_output(path, [suffix], reading)
    if output is None:
        _require_new(targets)
    predict = _label_pairs if is_table else _mine_text
    return predict(folder, description, source, targets, device, say)


def _graph_files(name: Path) -> list[Path]:
    if name.suffix.lower() in _GRAPH_SUFFIXES:
        name = name.with_suffix("")
    elif name.suffix.lower() in _OTHER_SUFFIXES or name.name in ("", ".."):
        raise AriesError(
            f"A text's graph is written as F.json and F.html, so the name {name} would mislead. "
            "Give -o a name such as `graph`."
        )
    return [name.with_name(name.name + suffix) for suffix in _GRAPH_SUFFIXES]


def _require_new(targets: Sequence[Path]) -> None:
    """A prediction is a draft for a person to correct, so only a file that the user names is replaced."""
    if existing := [path for path in targets if os.path.lexists(path)]:
        raise AriesError(
            f"{existing[0]} exists already, and may hold your corrections. Give -o a new name, or give it that name "
            "to replace the file."
        )


def _label_pairs(
    folder: Path, description: Description, source: Path, targets: Sequence[Path], device: str, say: Say
) -> str:
    if not description.classes:
        raise AriesError(f"{folder} was trained on CoNLL files, and so cannot label pairs. Give it plain text.")
    lines, (premises, conclusions, ids) = read_columns(source, _TEXTS, named("id"))
    pairs = pd.DataFrame({"id": pair_ids(source, lines, ids), "premise": premises, "conclusion": conclusions})

    from aries_lib.mining.miner import cut_pairs, load_miner, read_pairs

    classifier = load_miner(folder, description, device, with_tagger=False).classifier
    assert classifier is not None
    chances = softmax(read_pairs(classifier, pairs), axis=1)  # (pairs, classes)
    pairs["label"] = [classifier.classes[index] for index in chances.argmax(1)]
    pairs["confidence"] = chances.max(1).round(3)
    if cut := cut_pairs(classifier, pairs):
        pairs["cut"] = pairs.index.isin(cut)
        say(
            f"The model reads {classifier.checkpoint.max_tokens} tokens, so it cut the ends off longer pairs: "
            f"{len(cut):,} of {len(pairs):,}, the first at {source}, line {lines[cut[0]]}. "
            "The column `cut` marks them. Shorten those, or train with a --model that reads more."
        )
    (target,) = targets
    write_text(target, csv_text(list(pairs.columns), pairs.itertuples(index=False)))
    return f"Labelled {len(pairs):,} pairs. Wrote {target}"


def _mine_text(
    folder: Path, description: Description, source: Path, targets: Sequence[Path], device: str, say: Say
) -> str:
    text = unix_lines(read_text(source))
    if not description.types:
        raise AriesError(
            f"{folder} was trained on a corpus without running text, and so cannot find components. Give it a table "
            "with the columns premise and conclusion, or train on a corpus that has running text."
        )
    words = len(text.split())
    if not 0 < words <= MAX_WORDS:
        raise AriesError(f"{source} has {words:,} words. Give a text of 1 to {MAX_WORDS:,}.")

    from aries_lib.mining.miner import cut_pairs, load_miner

    miner = load_miner(folder, description, device)
    (document,) = miner.mine({source.stem: text})
    caution = ""
    if miner.classifier and (cut := cut_pairs(miner.classifier, window_pairs([document]))):
        caution = (
            f"The model reads {miner.classifier.checkpoint.max_tokens} tokens, so it cut the ends off {len(cut):,} "
            "longer pairs of components. Check the links of the longest components."
        )
        say(caution)

    graph_file, page_file = targets
    # Neither file takes its place until both are written.
    with replacing(graph_file) as graph_scratch, replacing(page_file) as page_scratch:
        graph_scratch.write_text(aif_json(document), encoding="utf-8", newline="")
        page_scratch.write_text(graph_page(document, description, caution), encoding="utf-8", newline="")
    return f"Found {len(document.units)} components and {len(document.links)} links. Wrote {graph_file} and {page_file}"
