"""The work of `aries score relations`: join predictions to gold labels, score them, and compare the system."""

import filecmp
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice, repeat
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aries_lib.commands.shared import note
from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.corpora.store import is_missing
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.experiment.folders import published_folder, runs_folder
from aries_lib.io.label_mapping import check_labels, first_places, relation_mapping
from aries_lib.io.spreadsheet import unguard
from aries_lib.io.table_formats import Columns, NoHeaderError, NumberedCells, StrayQuoteError, delimited_rows
from aries_lib.io.tables import named, read_columns, read_header, repeated_id, rows_by_id, split_names, table_rows
from aries_lib.labels import IGNORE, LABELS, RELATED, SYNONYMS
from aries_lib.metrics import Evaluation, interval, paired_test
from aries_lib.metrics.evaluation import can_resample, count_labels, evaluate_labels, ids_digest
from aries_lib.metrics.intervals import confusion_interval
from aries_lib.metrics.relations import classes_in, require_one_task, scores_from_confusion
from aries_lib.names import short_name
from aries_lib.relations import RelationData, load_pairs
from aries_lib.relations.runs import Record
from aries_lib.relations.settings import BASELINE
from aries_lib.relations.splits import PERCENT, SPLIT_KINDS, split_kinds
from aries_lib.study import load_records
from aries_lib.study.external import add_predictions, gold_file_name

_GOLD_COLUMNS = named("id", "label")
# An export that has gained one of these columns still has its gold labels under `label`.
_PROMISED_COLUMNS = ("predicted", "prediction")
# Such a column is meant for predictions, whatever it holds.
_PREDICTION_COLUMNS = (*_PROMISED_COLUMNS, "predictions", "predicted_label", "pred", "preds", "pred_label", "y_pred")
# The other columns that `aries data pairs` and `aries predict` write.
_NEVER_LABELS = ("id", "document", "split", "premise", "conclusion", "confidence", "cut")
# A column holds labels if this share of its filled cells do. A language model's answers may mostly be malformed.
_LEAST_LABEL_SHARE = 0.1
# On fewer pairs than this, a real system may well get everything right.
_FEW_PAIRS = 20
# No corpus of the study has a test split near this size, so a larger file is not looked up.
_MOST_TEST_PAIRS = 20_000


@dataclass(frozen=True)
class _Gold:
    """`rows` has each id's place in the lists. `lines` is empty if the source is not a table."""

    source: str
    rows: dict[str, int]
    labels: list[str]
    documents: list[str]
    splits: list[str]
    lines: list[int] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}" if self.lines else self.source


@dataclass(frozen=True)
class _AnswerColumn:
    """One column of a file of predictions. `gold_rows` has each answer's place in the gold lists."""

    path: Path
    column: str
    other_columns: list[str]
    gold_rows: NDArray[np.intp]
    labels: list[str]
    lines: list[int]

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]}"


@dataclass(frozen=True)
class _Joined:
    """The pairs to score, in the gold table's order. The classes are those of the whole files."""

    split: str
    ids: list[str]
    documents: list[str]
    gold: list[str]
    predicted: list[str]
    corpus_classes: tuple[str, ...]
    system_classes: tuple[str, ...]


def score_files(
    source: str,
    predictions: Path,
    *,
    column: str | None,
    split: str | None,
    against: str | None,
    name: str | None,
    results: Path | None,
) -> dict[str, Any]:
    """What `--json` prints. With a `name`, a record is written too."""
    if split is not None and split not in PERCENT:
        raise unknown_choice("split", split, PERCENT)
    gold, answers = _read_both(source, predictions, column)
    joined = _join(gold, answers, split)
    is_added = name is not None
    _check_split(gold, predictions, joined, is_added=is_added, is_compared=bool(against))
    if column is None and answers.column == "label" and joined.predicted == joined.gold:
        _check_perfect_answers(gold, answers, len(joined.ids), is_added=is_added)

    published = _published_records() if len(joined.ids) <= _MOST_TEST_PAIRS else []
    split_kind, data = _recognise(joined, published, try_all=is_added or bool(against))
    if data:
        joined = _in_order_of(data, joined)
    scores = {"column": answers.column, **_scores(joined)}
    if not (data or is_added or against):
        return scores

    fingerprint = data.fingerprint if data else _fingerprint(joined)
    folder = (results or runs_folder()) if is_added else None
    corpus = data.name if data else gold_file_name(Path(source), fingerprint, folder)
    evaluation = _evaluation(corpus, joined)
    scores |= {"corpus": corpus, "fingerprint": fingerprint}
    if rivals := _rivals(published, evaluation, fingerprint):
        scores["against"] = _compare(evaluation, rivals, against)
    elif against:
        raise AriesError(
            f"No published system was scored on the pairs and classes of {source}. Predict the test split that "
            "`aries data pairs NAME` exports, and keep that corpus under ARIES_DATA."
        )
    if name is not None and folder:
        note(f"Wrote {add_predictions(name, evaluation, fingerprint, split_kind, folder)}")
        note("Give `aries book` that --results." if results else "`aries book` now shows it on the leaderboard.")
    return scores


# Reading the two files


def _read_both(source: str, predictions: Path, column: str | None) -> tuple[_Gold, _AnswerColumn]:
    """The unknown labels of both files are reported together."""
    faults: list[str] = []
    gold = _read_gold(source, faults)
    try:
        answers = _read_answers(gold, predictions, column, faults)
    except AriesError as fault:
        faults.append(str(fault))
    if faults:
        raise AriesError("\n".join(faults))
    require_one_task(gold.labels, gold.place)
    require_one_task(answers.labels, answers.place)
    return gold, answers


def _read_gold(source: str, faults: list[str]) -> _Gold:
    path = Path(source)
    if not path.is_file():
        pairs = load_pairs(source).pairs
        rows = {name: row for row, name in enumerate(pairs["id"])}
        return _Gold(source, rows, list(pairs["label"]), list(pairs["document"]), list(pairs["split"]))
    lines, (ids, cells, documents, splits) = read_columns(path, _GOLD_COLUMNS, named("document", "split"))
    return _Gold(
        source=source,
        rows=rows_by_id(path, lines, ids),
        labels=_meanings(path, lines, cells, faults),
        documents=documents if documents[0] else ids,  # without the column, each pair is a document
        splits=split_names(path, lines, splits),
        lines=lines,
    )


def _read_answers(gold: _Gold, path: Path, column: str | None, faults: list[str]) -> _AnswerColumn:
    if column is not None:
        column = column.strip().lower()
    required, header = _find_header(path, column)
    if column is None:
        column = _choose_column(gold, path, required, header)
    elif column not in header:
        raise AriesError(f"{path}: {unknown_choice('column', column, filter(None, header))}")

    lines, (ids, cells) = read_columns(path, {"id": ("id",), "label": (column,)}, {})
    gold_rows = np.fromiter(map(gold.rows.get, ids, repeat(-1)), np.intp, len(ids))
    if len(strangers := np.flatnonzero(gold_rows < 0)):
        raise AriesError(
            f"{path}, line {lines[strangers[0]]}: the id {ids[strangers[0]]!r} is not in {gold.source}. Use the ids as "
            "they were exported; a spreadsheet may have changed them."
        )
    if len(repeated := np.flatnonzero(np.bincount(gold_rows) > 1)):
        first, second = np.flatnonzero(gold_rows == repeated[0])[:2]
        raise repeated_id(path, ids[first], lines[second], lines[first])
    other_columns = [name for name in header if name != column]
    return _AnswerColumn(path, column, other_columns, gold_rows, _meanings(path, lines, cells, faults), lines)


def _known_labels(path: Path) -> dict[str, str]:
    return SYNONYMS | relation_mapping(path)


def _meanings(path: Path, lines: Sequence[int], cells: Sequence[str], faults: list[str]) -> list[str]:
    """Each cell's label, or `ignore`. A cell that is unknown stays itself, in lower case, and is added to `faults`."""
    known = _known_labels(path)
    meanings = {cell: known.get(cell.lower(), cell.lower()) for cell in dict.fromkeys(cells)}
    if any(cell.lower() not in known for cell in meanings):
        remedy = "Or say what each means in a labels.yml beside the file, with a line such as 'pro: inference'."
        try:
            check_labels(first_places(path, lines, cells), known, remedy=remedy)
        except AriesError as fault:
            faults.append(str(fault))
    return list(map(meanings.__getitem__, cells))


# Which column holds the predictions


def _find_header(path: Path, column: str | None) -> tuple[Columns, list[str]]:
    """The columns that tell the header from a title above it, and its names. A usual name for labels tells best."""
    usual = {"id": ("id",), "label": (column,) if column else ("label", *_PREDICTION_COLUMNS)}
    try:
        return usual, read_header(path, usual)
    except NoHeaderError:
        return named("id"), read_header(path, named("id"))


def _choose_column(gold: _Gold, path: Path, required: Columns, header: Sequence[str]) -> str:
    """The one column that can be meant. If two can, the user must say."""
    possible = [name for name in dict.fromkeys(header) if name and name not in _NEVER_LABELS]
    if len(possible) == 1:
        return possible[0]
    promised = [name for name in possible if name in _PROMISED_COLUMNS]
    if len(promised) == 1 and set(possible) == {"label", *promised}:
        return promised[0]

    with_labels, copies_of_gold = _survey_columns(gold, path, required, header, possible)
    candidates = [name for name in possible if name in with_labels or name in ("label", *_PREDICTION_COLUMNS)]
    if not candidates:
        raise AriesError(
            f"{path}: no column holds labels such as inference, conflict and neutral. Call the column of predictions "
            "`predicted`, or name it with --column."
        )
    # A column that repeats the gold labels is no rival. But a perfect `predicted` is still the one that is meant.
    rivals = [name for name in candidates if name not in copies_of_gold or name in promised] or candidates
    if len(promised) == 1 and set(rivals) <= {"label", *promised}:
        return promised[0]
    if len(rivals) > 1:
        raise _several_columns(path, candidates, "each hold labels")
    return rivals[0]


def _survey_columns(
    gold: _Gold, path: Path, required: Columns, header: Sequence[str], names: Sequence[str]
) -> tuple[set[str], set[str]]:
    """Those of the columns that hold labels, and those that hold the gold label wherever they are filled."""
    try:
        tallies = _tally_cells(gold, table_rows(path, required), header, names)
    except StrayQuoteError:  # as `read_columns` will read it
        tallies = _tally_cells(gold, delimited_rows(path, required, standard_quotes=False), header, names)

    known = _known_labels(path)
    with_labels, copies_of_gold = set(), set()
    for name, tally in zip(names, tallies, strict=True):
        labelled = sum(count for (cell, _), count in tally.items() if unguard(cell).lower().strip(".*`'\"") in known)
        if labelled and labelled >= _LEAST_LABEL_SHARE * tally.total():
            with_labels.add(name)
        meanings = ((unguard(cell).lower(), gold_label) for cell, gold_label in tally)
        if tally and all(known.get(cell, cell) == gold_label for cell, gold_label in meanings):
            copies_of_gold.add(name)
    return with_labels, copies_of_gold


def _tally_cells(
    gold: _Gold, rows: Iterable[NumberedCells], header: Sequence[str], names: Sequence[str]
) -> list[Counter[tuple[str, str]]]:
    """For each column, how often each cell goes with each gold label. A long cell is cut, to save memory."""
    id_place, places = header.index("id"), [header.index(name) for name in names]
    tallies: list[Counter[tuple[str, str]]] = [Counter() for _ in names]
    for _, cells in islice(rows, 1, None):
        gold_row = gold.rows.get(unguard(cells[id_place].strip())) if id_place < len(cells) else None
        if gold_row is None:
            continue
        for place, tally in zip(places, tallies, strict=True):
            if place < len(cells) and (cell := cells[place].strip()):
                tally[cell[:100], gold.labels[gold_row]] += 1
    return tallies


def _several_columns(path: Path, columns: Sequence[str], reason: str) -> AriesError:
    listed = " and ".join(map(repr, columns))
    return AriesError(f"{path}: the columns {listed} {reason}. Name the one to score with --column.")


def _check_perfect_answers(gold: _Gold, answers: _AnswerColumn, pairs: int, *, is_added: bool) -> None:
    """Where `label` repeats the gold labels, it is more likely an export's own column than a perfect system."""
    gold_columns = read_header(Path(gold.source), _GOLD_COLUMNS) if gold.lines else []
    if new_columns := [name for name in answers.other_columns if name and name not in (*_NEVER_LABELS, *gold_columns)]:
        reason = "may each be meant, and 'label' only repeats the gold labels"
        raise _several_columns(answers.path, ["label", *new_columns], reason)
    finding = f"Every label in the column 'label' of {answers.path} is the gold one, so it may be a copy of the gold."
    is_gold_file = bool(gold.lines) and filecmp.cmp(gold.source, answers.path, shallow=False)
    if is_added and (pairs >= _FEW_PAIRS or is_gold_file or answers.other_columns != ["id"]):
        raise AriesError(f"{finding} Give your system's labels; or if these are they, add --column label.")
    note(finding)


# Joining and scoring


def _join(gold: _Gold, answers: _AnswerColumn, split: str | None) -> _Joined:
    """With no `split`: the one that all the answers are for, or else all the pairs."""
    splits = np.array(gold.splits, dtype=object)
    is_labelled = np.array(gold.labels, dtype=object) != IGNORE
    predicted = np.full(len(splits), "", dtype=object)
    predicted[answers.gold_rows] = np.array(answers.labels, dtype=object)
    is_answered = predicted != ""
    if split is None:
        covered = set(splits[is_answered & is_labelled])
        split = covered.pop() if len(covered) == 1 else ""
    in_split = splits == split if split else np.ones(len(splits), dtype=bool)
    is_scored = in_split & is_labelled

    pairs_in_words = f"{split} pairs" if split else "pairs"
    if not in_split.any():
        raise AriesError(f"{gold.source} has no {pairs_in_words}. Leave out --split, or name one that it has.")
    if not is_scored.any():
        raise AriesError(f"labels.yml ignores all the {pairs_in_words} of {gold.source}. Map some label to a class.")
    if len(missing := np.flatnonzero(is_scored & ~is_answered)):
        raise AriesError(
            f"{answers.path} has no prediction for {len(missing):,} of {is_scored.sum():,} {pairs_in_words}. "
            f"The first is the id {list(gold.rows)[missing[0]]!r} ({gold.place(missing[0])}). Give a label for each."
        )
    if len(abstentions := np.flatnonzero((is_scored & (predicted == IGNORE))[answers.gold_rows])):
        raise AriesError(
            f"{answers.place(abstentions[0])}: labels.yml ignores this answer, but the pair has a gold label, and to "
            f"leave it out would flatter the system. Answer with one of: {', '.join(LABELS)}."
        )
    if ignored := int((in_split & ~is_labelled).sum()):
        note(f"Not scored, since labels.yml ignores their gold labels: {ignored:,} pairs.")
    if elsewhere := int((is_answered & ~in_split).sum()):
        note(f"Not scored, since they are for other splits: {elsewhere:,} predictions.")

    kept = is_scored.tolist()
    return _Joined(
        split=split,
        ids=list(compress(gold.rows, kept)),
        documents=list(compress(gold.documents, kept)),
        gold=list(compress(gold.labels, kept)),
        predicted=predicted[is_scored].tolist(),
        corpus_classes=classes_in(gold.labels),
        system_classes=classes_in(answers.labels),
    )


def _check_split(gold: _Gold, predictions: Path, joined: _Joined, *, is_added: bool, is_compared: bool) -> None:
    if not joined.split and len(set(gold.splits)) > 1:
        if is_added or is_compared:
            raise AriesError(f"{predictions} covers several splits, and systems are compared on one. Add --split test.")
        note("This scores every split, training pairs too. To compare with published systems, add --split test.")
    if is_added and joined.split not in ("", "test"):
        raise AriesError(f"These are {joined.split} pairs, and the leaderboard ranks test pairs. Predict those.")


def _scores(joined: _Joined) -> dict[str, Any]:
    classes, labels, counts = count_labels(
        joined.documents, joined.gold, joined.predicted, joined.corpus_classes, joined.system_classes
    )
    confusion = counts.sum(0)  # (gold label, predicted label)
    estimate = confusion_interval(ids_digest(joined.ids), counts, classes)
    by_document = can_resample(joined.documents)
    documents = len(counts) if by_document else len(set(joined.documents))
    return {
        "split": joined.split or "all",
        "pairs": len(joined.ids),
        "documents": documents,
        "collapsed": RELATED in classes,
        **scores_from_confusion(confusion, classes),
        "interval": [estimate.low, estimate.high] if by_document or estimate.low < estimate.high else None,
        "resampled": "documents" if by_document and documents < len(joined.ids) else "pairs",
        "confusion": {
            label: dict(zip(labels, row, strict=True)) for label, row in zip(classes, confusion.tolist(), strict=False)
        },
    }


def _evaluation(corpus: str, joined: _Joined) -> Evaluation:
    return evaluate_labels(
        corpus,
        "test",
        ids=joined.ids,
        documents=joined.documents,
        gold=joined.gold,
        predicted=joined.predicted,
        corpus_classes=joined.corpus_classes,
        system_classes=joined.system_classes,
    )


def _fingerprint(joined: _Joined) -> str:
    return hashlib.sha256(json.dumps(sorted(zip(joined.ids, joined.gold, strict=True))).encode()).hexdigest()[:16]


# The published systems


def _published_records() -> list[tuple[Record, Evaluation]]:
    """Each with its evaluation on the test split of the corpus that it trained on."""
    records = load_records() if published_folder().is_dir() else []
    return [(record, tested) for record in records if (tested := record.evaluation(record.parameters.train))]


def _recognise(
    joined: _Joined, published: Sequence[tuple[Record, Evaluation]], *, try_all: bool
) -> tuple[str, RelationData | None]:
    """The kind of split and the built-in corpus whose test pairs these are, with the very same gold labels.

    Reading a corpus takes time, so without `try_all`, only those whose published test split has this size are read.
    """
    if len(joined.ids) > _MOST_TEST_PAIRS:
        return SPLIT_KINDS[0], None
    candidates: list[tuple[str, str]] = [
        (record.parameters.train, record.parameters.split)
        for record, tested in published
        if len(tested.predicted) == len(joined.ids)
    ]
    if try_all:
        candidates += [(corpus, split_kind) for corpus in (*SAMPLES, *CORPORA) for split_kind in split_kinds(corpus)]
    gold_by_id = dict(zip(joined.ids, joined.gold, strict=True))
    for corpus, split_kind in dict.fromkeys(candidates):
        if corpus in SAMPLES or (corpus in CORPORA and not is_missing(corpus)):
            data = load_pairs(corpus, split_kind)
            test = data.part("test")
            if dict(zip(test["id"], test["label"], strict=True)) == gold_by_id:
                return split_kind, data
    return SPLIT_KINDS[0], None


def _in_order_of(data: RelationData, joined: _Joined) -> _Joined:
    """So that a sorted file meets the same resamples as the published systems."""
    test = data.part("test")
    predicted_by_id = dict(zip(joined.ids, joined.predicted, strict=True))
    return replace(
        joined,
        ids=list(test["id"]),
        documents=list(test["document"]),
        gold=list(test["label"]),
        predicted=[predicted_by_id[name] for name in test["id"]],
        corpus_classes=data.classes,
    )


def _rivals(
    published: Sequence[tuple[Record, Evaluation]], evaluation: Evaluation, fingerprint: str
) -> dict[str, list[tuple[Record, Evaluation]]]:
    """The systems that were scored on the same pairs and classes, by the names that `--against` takes."""
    rivals: dict[str, list[tuple[Record, Evaluation]]] = {}
    for record, tested in published:
        run = record.parameters
        is_same_corpus = run.train == evaluation.corpus and record.data[run.train] == fingerprint
        if is_same_corpus and tested.test_set == evaluation.test_set:
            task = "" if run.task in (BASELINE, "seqcls") else f":{run.task}"
            profile = "" if run.label == "cpu" else f"@{run.label}"
            rivals.setdefault(f"{short_name(run.model)}{task}{profile}", []).append((record, tested))
    return rivals


def _compare(
    evaluation: Evaluation, rivals: Mapping[str, Sequence[tuple[Record, Evaluation]]], against: str | None
) -> dict[str, Any]:
    """Against the named system, or else the one that is best on development pairs."""

    def development_score(system: str) -> float:
        on_dev = [record.evaluation(evaluation.corpus, "dev") for record, _ in rivals[system]]
        return mean(scored.scores["macro_f1"] if scored else 0 for scored in on_dev)

    system = against or max(rivals, key=development_score)
    if system not in rivals:
        raise unknown_choice("published system", system, rivals)
    seeds = [tested for _, tested in rivals[system]]
    comparison = paired_test([evaluation], seeds)
    return {
        "system": system,
        "seeds": len(seeds),
        "macro_f1": interval(seeds).value,
        "difference": comparison.value,
        "interval": [comparison.low, comparison.high],
        "p_value": comparison.p_value,
    }
