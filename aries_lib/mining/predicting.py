"""`aries predict`: labels for a table of pairs, or the argument graphs of plain texts."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from scipy.special import softmax
from tqdm.auto import tqdm

from aries_lib.corpora import Document
from aries_lib.errors import AriesError
from aries_lib.io.spreadsheet import csv_text
from aries_lib.io.tables import SUFFIXES, named, pair_ids, read_columns
from aries_lib.io.writing import check_output, replacing, require_empty, write_text
from aries_lib.mining import Say
from aries_lib.mining.description import FILE_NAME, MODEL_FILES, read_description
from aries_lib.mining.graph_files import aif_json, brat_annotations, brat_configuration, xaif_json
from aries_lib.mining.pages import graph_page, index_page, index_row
from aries_lib.mining.texts import (
    MAX_WORDS,
    PAIR_COLUMNS,
    Text,
    file_stems,
    is_pair_table,
    is_table,
    read_texts,
    require_short_enough,
)

if TYPE_CHECKING:
    from aries_lib.mining.miner import Miner

_GRAPH_SUFFIXES = (".json", ".html")
# A graph's name may hold a dot, as in `draft.2`. With one of these after it, the user expects another kind of file.
_OTHER_SUFFIXES = (*SUFFIXES, ".xls", ".ods", ".txt", ".xml", ".docx", ".pdf", ".png", ".svg")


class _Model:
    """A trained model's folder, whose weights are not loaded yet."""

    def __init__(self, folder: str | Path, device: str) -> None:
        self.folder = Path(folder)
        self.description = read_description(self.folder / FILE_NAME)
        self.device = device

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in MODEL_FILES]

    def load_for_text(self) -> "Miner":
        if not self.description.types:
            raise AriesError(
                f"{self.folder} was trained on a corpus without running text, and so cannot find components. Give it "
                "a table with the columns premise and conclusion, or train on a corpus that has running text."
            )
        from aries_lib.mining.miner import load_miner

        return load_miner(self.folder, self.description, self.device, for_text=True)


def find_arguments(model: str | Path, texts: Mapping[str, str], device: str = "auto") -> list[Document]:
    """Find the argument graph of each text. The model is loaded once.

    Args:
        model: A folder that `aries train` wrote.
        texts: Plain texts by name, each of up to 50,000 words.
        device: `cpu`, `cuda`, `mps`, or `auto` for a GPU if there is one.

    Returns:
        A document for each text, in order. Its units and links have a `confidence`.

    Example:
        >>> (graph,) = find_arguments("essay-model", {"note": "We need a bus, as few can drive."})  # doctest: +SKIP
    """
    require_short_enough(Text(name, text, name) for name, text in texts.items())
    miner = _Model(model, device).load_for_text()
    return [miner.mine(name, text) for name, text in tqdm(texts.items(), unit="text", leave=False, disable=None)]


def predict_files(
    model: str | Path,
    sources: Sequence[str | Path],
    output: str | Path | None = None,
    *,
    as_folder: bool = False,
    device: str = "auto",
    say: Say = print,
) -> str:
    """Do what `aries predict` does. Every fault in the input and the output shows before a model is loaded.

    Args:
        model: A folder that `aries train` wrote.
        sources: Text files, folders of them, and tables with a column `text`. Or one table of pairs.
        output: Where to write, as the command's `-o`.
        as_folder: Write a folder with brat and xAIF files for a single text too.
        device: `cpu`, `cuda`, `mps`, or `auto` for a GPU if there is one.
        say: Is told of anything that the model could not read.

    Returns:
        What it did, in words.

    Example:
        >>> print(predict_files("essay-model", ["essays"], "graphs"))  # doctest: +SKIP
    """
    saved = _Model(model, device)
    paths = [Path(sources)] if isinstance(sources, str | Path) else list(map(Path, sources))
    target = None if output is None else Path(output)
    if not paths:
        raise AriesError("There is nothing to predict. Give a text file, a folder or a table.")
    if pair_tables := list(filter(is_pair_table, paths)):
        if len(paths) > 1 or as_folder:
            raise AriesError(f"{pair_tables[0]} is a table of pairs, which gives one CSV file. Predict it by itself.")
        return _label_pairs(saved, paths[0], target, say)
    if as_folder or len(paths) > 1 or paths[0].is_dir() or is_table(paths[0]):
        return _mine_many(saved, paths, target, say)
    return _mine_one(saved, paths[0], target, say)


def _label_pairs(model: _Model, source: Path, output: Path | None, say: Say) -> str:
    target = output or source.with_name(f"{source.stem}-predicted.csv")
    check_output(target, [".csv"], [source, *model.files])
    if output is None:
        _require_new([target])
    if not model.description.classes:
        raise AriesError(f"{model.folder} has no pair classifier, and so cannot label pairs. Give it plain text.")
    lines, (premises, conclusions, ids) = read_columns(source, PAIR_COLUMNS, named("id"))
    pairs = pd.DataFrame({"id": pair_ids(source, lines, ids), "premise": premises, "conclusion": conclusions})

    from aries_lib.mining.miner import cut_pairs, load_miner, read_pairs

    classifier = load_miner(model.folder, model.description, model.device, for_text=False).classifier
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
    write_text(target, csv_text(list(pairs.columns), pairs.itertuples(index=False)))
    return f"Labelled {len(pairs):,} pairs. Wrote {target}"


def _mine_one(model: _Model, source: Path, output: Path | None, say: Say) -> str:
    graph_file, page_file = targets = _graph_files(output or source.with_name(f"{source.stem}-graph"))
    for path, suffix in zip(targets, _GRAPH_SUFFIXES, strict=True):
        check_output(path, [suffix], [source, *model.files])
    if output is None:
        _require_new(targets)
    ((name, text, _),) = read_texts([source])
    if not text.strip():
        raise AriesError(f"{source} has 0 words. Give a text of 1 to {MAX_WORDS:,}.")

    miner = model.load_for_text()
    document = miner.mine(name, text)
    if caution := miner.caution(document):
        say(caution)
    # Neither file takes its place until both are written.
    with replacing(graph_file) as graph_scratch, replacing(page_file) as page_scratch:
        graph_scratch.write_text(aif_json(document), encoding="utf-8", newline="")
        page_scratch.write_text(graph_page(document, model.description, caution), encoding="utf-8", newline="")
    return f"Found {len(document.units)} components and {len(document.links)} links. Wrote {graph_file} and {page_file}"


def _mine_many(model: _Model, sources: Sequence[Path], output: Path | None, say: Say) -> str:
    texts = read_texts(sources)
    first = sources[0].resolve() if sources[0].is_dir() else sources[0]
    folder = output or first.parent / f"{first.name if first.is_dir() else first.stem}-graphs"
    if folder.suffix.lower() in (*_GRAPH_SUFFIXES, *_OTHER_SUFFIXES):
        raise AriesError(f"These graphs are written as a folder, so the name {folder} would mislead. Give -o another.")
    require_empty(folder)
    if around := [source for source in sources if folder.resolve().is_relative_to(source.resolve())]:
        raise AriesError(f"{folder} lies in {around[0]}, whose texts would then be there twice. Give -o another place.")
    check_output(index := folder / "index.html", [".html"])

    miner = model.load_for_text()
    write_text(folder / "brat/annotation.conf", brat_configuration(model.description.types, miner.link_labels))
    rows, units, links = [], 0, 0
    stems = file_stems(text.name for text in texts)
    for (name, text, place), stem in zip(tqdm(texts, unit="text", leave=False, disable=None), stems, strict=True):
        document = miner.mine(name, text)
        if caution := miner.caution(document):
            say(f"{place}: {caution}")
        write_text(folder / f"brat/{stem}.txt", text)
        write_text(folder / f"brat/{stem}.ann", brat_annotations(document))
        write_text(folder / f"xaif/{stem}.json", xaif_json(document))
        write_text(folder / f"pages/{stem}.html", graph_page(document, model.description, caution))
        rows.append(index_row(document, f"pages/{stem}.html"))
        units, links = units + len(document.units), links + len(document.links)
    # Last, so that it marks a whole folder.
    write_text(index, index_page(rows, model.description))
    return f"Texts: {len(texts):,}. Found {units:,} components and {links:,} links. Open {index}"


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
