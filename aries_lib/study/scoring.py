"""`aries score relations`: a file of predictions, set against the published systems and put on the leaderboard."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.corpora.store import is_missing
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.experiment.folders import published_folder
from aries_lib.metrics import Evaluation, interval, paired_test
from aries_lib.metrics.evaluation import evaluate_labels
from aries_lib.metrics.label_files import Gold, Joined, join_predictions, read_gold
from aries_lib.metrics.relation_report import classes_in, relation_scores
from aries_lib.names import short_name
from aries_lib.relations import RelationData, load_pairs
from aries_lib.relations.runs import Record, Sampling
from aries_lib.relations.settings import BASELINE
from aries_lib.relations.splits import PERCENT, SPLIT_KINDS
from aries_lib.study import load_records
from aries_lib.study.external import external_parameters, save_external

# No corpus of the study has a test split near this size, so a larger file is not looked up.
_MOST_TEST_PAIRS = 20_000


def score_files(
    source: str,
    predictions: Path,
    *,
    split: str | None,
    against: str | None,
    name: str | None,
    results: Path | None,
    note: Callable[[str], None],
) -> dict[str, Any]:
    if split is not None and split not in PERCENT:
        raise unknown_choice("split", split, PERCENT)
    gold = _read_gold(source)
    joined = join_predictions(gold, predictions, split)
    if joined.unscored:
        note(f"Not scored, since they are for other splits: {joined.unscored:,} predictions.")
    if not joined.split and len(set(gold.splits)) > 1:
        if name or against:
            raise AriesError(f"{predictions} covers several splits, and systems are compared on one. Add --split test.")
        note("This scores every split, training pairs too. To compare with published systems, add --split test.")
    if name and joined.split not in ("", "test"):
        raise AriesError(f"These are {joined.split} pairs, and the leaderboard ranks test pairs. Predict those.")

    small = len(joined.ids) <= _MOST_TEST_PAIRS
    published = [own for own in load_records() if _home(own)] if small and published_folder().is_dir() else []
    alike = [own.parameters for own in published if len(_home(own)[0].predicted) == len(joined.ids)]
    candidates: list[tuple[str, str]] = [(own.train, own.split) for own in alike]
    if small and (name or against):
        candidates += [(corpus, kind) for corpus in (*SAMPLES, *CORPORA) for kind in SPLIT_KINDS]
    kind, data = _recognised(joined, candidates)
    if data:
        joined = _in_order_of(data, joined)
    classes = data.classes if data else classes_in(gold.labels)
    scores = relation_scores(joined, classes)
    if not (data or name or against):
        return scores

    corpus, fingerprint = (data.name, data.fingerprint) if data else (Path(source).name, _fingerprint(joined))
    evaluation = evaluate_labels(
        corpus,
        "test",
        ids=joined.ids,
        documents=joined.documents,
        gold=joined.gold,
        predicted=joined.predicted,
        corpus_classes=classes,
        system_classes=classes_in(joined.predicted),
    )
    scores |= {"corpus": corpus, "fingerprint": fingerprint}
    rivals = [own for own in published if own.parameters.train == corpus and own.data[corpus] == fingerprint]
    if rivals := [own for own in rivals if _home(own)[0].test_set == evaluation.test_set]:
        scores["against"] = _paired(evaluation, rivals, against)
    elif against:
        raise AriesError(
            f"No published system was scored on the pairs and classes of {source}. Predict the test split that "
            "`aries data pairs NAME` exports, and keep that corpus under ARIES_DATA."
        )
    if name:
        parameters = external_parameters(name, corpus, [corpus], Sampling.model_validate({"split": kind}))
        note(f"Wrote {save_external(parameters, {corpus: fingerprint}, [evaluation], results)}")
        note(
            "`aries book` now shows it on the leaderboard." if results is None else "Give `aries book` that --results."
        )
    return scores


def _read_gold(source: str) -> Gold:
    if Path(source).is_file():
        return read_gold(Path(source))
    pairs = load_pairs(source).pairs
    rows = {name: row for row, name in enumerate(pairs["id"])}
    return Gold(source, rows, list(pairs["label"]), list(pairs["document"]), list(pairs["split"]))


def _home(record: Record) -> list[Evaluation]:
    """Its in-dataset test evaluation, if it has one."""
    return [own] if (own := record.evaluation(record.parameters.train)) else []


def _recognised(joined: Joined, candidates: Iterable[tuple[str, str]]) -> tuple[str, RelationData | None]:
    """The kind of split and the corpus whose test pairs these are, with the very same gold labels."""
    for name, kind in dict.fromkeys(candidates):
        if name in SAMPLES or (name in CORPORA and not is_missing(name)):
            test = (data := load_pairs(name, kind)).part("test")
            if dict(zip(test["id"], test["label"], strict=True)) == dict(zip(joined.ids, joined.gold, strict=True)):
                return kind, data
    return SPLIT_KINDS[0], None


def _in_order_of(data: RelationData, joined: Joined) -> Joined:
    """So that a sorted file meets the same resamples as the published systems."""
    test, predicted = data.part("test"), dict(zip(joined.ids, joined.predicted, strict=True))
    ids, documents, gold = (list(test[column]) for column in ("id", "document", "label"))
    return replace(joined, ids=ids, documents=documents, gold=gold, predicted=[predicted[name] for name in ids])


def _fingerprint(joined: Joined) -> str:
    return hashlib.sha256(json.dumps(sorted(zip(joined.ids, joined.gold, strict=True))).encode()).hexdigest()[:16]


def _paired(evaluation: Evaluation, records: Sequence[Record], against: str | None) -> dict[str, Any]:
    """Against the named system, or else the one that is best on development pairs."""
    systems: dict[str, list[Record]] = {}
    for record in records:
        own = record.parameters
        task = "" if own.task in (BASELINE, "seqcls") else f":{own.task}"
        profile = "" if own.label == "cpu" else f"@{own.label}"
        systems.setdefault(f"{short_name(own.model)}{task}{profile}", []).append(record)

    def on_dev(system: str) -> float:
        found = (record.evaluation(evaluation.corpus, "dev") for record in systems[system])
        return mean(own.scores["macro_f1"] if own else 0 for own in found)

    if (chosen := against or max(systems, key=on_dev)) not in systems:
        raise unknown_choice("published system", chosen, systems)
    theirs = [own for record in systems[chosen] for own in _home(record)]
    test = paired_test([evaluation], theirs)
    return {
        "system": chosen,
        "seeds": len(theirs),
        "macro_f1": interval(theirs).value,
        "difference": test.value,
        "interval": [test.low, test.high],
        "p_value": test.p_value,
    }
