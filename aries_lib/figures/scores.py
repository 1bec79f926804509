"""Scores as DataFrames."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from aries_lib.audit.settings import AUDIT
from aries_lib.metrics import Evaluation, SpanEvaluation
from aries_lib.metrics.batch_scores import RESCORINGS
from aries_lib.metrics.intervals import AnyEvaluation
from aries_lib.study.records import AnyRecord, Record, Trial, TrialRecord
from aries_lib.views import PLAIN

_COLUMNS = ["study", "profile", "task", "model", "train", "test", "size", "seed", "metric", "value"]
_PREFIXES = {"test": "", "whole": "", "matched": "matched_", "dev": "dev_"}


def _scored(record: AnyRecord) -> Iterator[tuple[str, int | str, AnyEvaluation]]:
    """Each evaluation, with its profile's label and its training size. A trial is labelled as a variant is."""
    label = record.parameters.label
    if isinstance(record, TrialRecord):
        for trial in record.trials:
            named = label if trial.name == PLAIN else f"{label}+{trial.name}"
            yield from ((named, trial.training_pairs, own) for own in trial.evaluations)
    else:
        size = record.training_pairs if isinstance(record, Record) else record.parameters.size
        yield from ((label, size, own) for own in record.evaluations)


def results_table(records: Iterable[AnyRecord]) -> pd.DataFrame:
    """A row for each score, as `aries results` writes it."""
    rows = []
    for record in records:
        own = record.parameters
        for label, size, evaluation in _scored(record):
            cell = own.study, label, own.task, own.model, own.train, evaluation.corpus, size, own.seed
            scores = dict(evaluation.scores)
            if isinstance(evaluation, SpanEvaluation):
                for kind, own_scores in evaluation.types.items():
                    scores |= {
                        f"{name}_{kind}": value for name, value in own_scores.items() if name.startswith("span_")
                    }
            elif own.task == AUDIT and isinstance(evaluation, Evaluation):
                scores |= _rescorings(evaluation)
            rows += [(*cell, _PREFIXES[evaluation.subset] + name, value) for name, value in scores.items()]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _rescorings(evaluation: Evaluation) -> dict[str, float]:
    total = evaluation.confusions.sum(0, keepdims=True).astype(float)
    return {name: round(float(score(total)[0]), 6) for name, score in RESCORINGS.items()}


def _evaluation_row(own: AnyEvaluation) -> dict[str, Any]:
    sizes = {"pairs": len(own.predicted), "collapsed": own.collapsed} if isinstance(own, Evaluation) else {}
    return {"corpus": own.corpus, "subset": own.subset} | sizes | own.scores


def evaluation_table(evaluations: Iterable[AnyEvaluation]) -> pd.DataFrame:
    """A row for each set that one system was scored on."""
    return pd.DataFrame(map(_evaluation_row, evaluations)).set_index(["corpus", "subset"]).round(3)


def trial_table(trials: Iterable[Trial]) -> pd.DataFrame:
    """A row for each trial and each set that it was scored on, with the main scores only."""
    rows = [
        {"trial": trial.name, "corpus": own.corpus, "subset": own.subset, "training pairs": trial.training_pairs}
        | ({"macro_f1": own.scores["macro_f1"]} | _rescorings(own) if isinstance(own, Evaluation) else own.scores)
        for trial in trials
        for own in trial.evaluations
    ]
    return pd.DataFrame(rows).set_index(["trial", "corpus", "subset"]).round(3)
