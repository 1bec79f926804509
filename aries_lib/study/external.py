"""A user's own system: its scores over the whole cross-dataset matrix, and its records."""

import inspect
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from aries_lib.corpora.registry import CORPORA, SAMPLES
from aries_lib.errors import AriesError
from aries_lib.experiment.folders import runs_folder
from aries_lib.experiment.record import write_record
from aries_lib.io.writing import make_folder
from aries_lib.labels import COLLAPSED, CONFLICT, INFERENCE, NEUTRAL, RELATED, SYNONYMS
from aries_lib.metrics import Evaluation
from aries_lib.metrics.relations import require_one_task
from aries_lib.relations import RelationData, evaluate, load_pairs
from aries_lib.relations.runs import PairSet, Record, RelationParameters, Sampling
from aries_lib.relations.settings import EXTERNAL, Settings
from aries_lib.relations.study import RelationPart, RelationStudy
from aries_lib.study.profiles import load_profile
from aries_lib.study.records import records_of

# All that a system is shown of a pair.
_INPUTS = ["premise", "conclusion"]
_THREE_CLASSES = (INFERENCE, CONFLICT, NEUTRAL)
_DEFAULT_PROFILE = "cpu"
_MOST_LISTED = 50
_log = logging.getLogger(__name__)


def evaluate_system(
    system: Any,
    corpora: Sequence[str | Path] | None = None,
    *,
    profile: str = _DEFAULT_PROFILE,
    name: str | None = None,
    results: str | Path | None = None,
) -> pd.DataFrame:
    """Train your own system on each corpus, and score it on all of them.

    Args:
        system: A scikit-learn estimator, which is cloned and fitted for each row. Or a function, which is not trained:
            of a DataFrame with the columns `premise` and `conclusion`, or of those two texts. It answers inference,
            conflict and neutral, or else related and neutral throughout.
        corpora: Names or paths. By default, those of the profile.
        profile: The profile whose splits and caps are used.
        name: With a name, the scores are saved as records, for the leaderboard.
        results: The folder for those records. By default, `runs`.

    Returns:
        Macro-F1 by training corpus (rows) and test corpus (columns). Its `attrs["collapsed"]` lists the cells, as a
        training and a test corpus, that are scored on related and neutral alone.

    Example:
        >>> matrix = evaluate_system(lambda premise, conclusion: "neutral", ["sample-town", "sample-school"])
        >>> round(float(matrix.loc["sample-town", "sample-school"]), 3)
        0.267
    """
    is_trained = hasattr(system, "fit")
    if not (is_trained or callable(system)):
        raise AriesError(f"{system!r} is no system. Give a function, or an estimator with fit and predict.")
    part = _relation_part(profile)
    sources = [corpora] if isinstance(corpora, str | Path) else corpora or part.corpora
    data = {str(source): load_pairs(source, part.split) for source in sources}
    variant = _departures(part, _relation_part(_DEFAULT_PROFILE))
    runs = [_parameters(name or EXTERNAL, train, list(data), part, variant) for train in data]
    test_sets = [[pair_set for pair_set in run.pair_sets(data) if pair_set[1] != "dev"] for run in runs]
    folder = None
    if name:
        folder = Path(results) if results else runs_folder()
        make_folder(folder)

    started = time.perf_counter()
    function_answers = None
    if not is_trained:
        # All that a function answers is known before any set is scored, since that decides its classes.
        function_answers = _Answers(_for_tables(system))
        for pair_sets in test_sets:
            function_answers.ask(pair_sets)

    matrix, collapsed = {}, []
    for run, pair_sets in zip(runs, test_sets, strict=True):
        training = data[run.train].part("train", run.train_pairs)
        evaluations = (
            function_answers.evaluate(pair_sets)
            if function_answers
            else _fit_and_evaluate(system, data[run.train], training, pair_sets)
        )
        tests = [evaluation for evaluation in evaluations if evaluation.subset == "test"]
        matrix[run.train] = {evaluation.corpus: evaluation.scores["macro_f1"] for evaluation in tests}
        collapsed += [(run.train, evaluation.corpus) for evaluation in tests if evaluation.collapsed]
        if folder:
            fingerprints = {source: corpus.fingerprint for source, corpus in data.items()}
            training_pairs = len(training) if is_trained else 0
            _save(run, fingerprints, evaluations, folder, time.perf_counter() - started, training_pairs)
        started = time.perf_counter()
    return _matrix(matrix, collapsed)


def _relation_part(profile: str) -> RelationPart:
    part = load_profile(profile).parts.get(RelationStudy.name)
    if not isinstance(part, RelationPart):
        raise AriesError(f"The profile {profile} has no corpora of pairs. Choose another, such as cpu.")
    return part


def _matrix(scores: Mapping[str, Mapping[str, float]], collapsed: list[tuple[str, str]]) -> pd.DataFrame:
    matrix = pd.DataFrame(list(scores.values()), index=list(scores)).rename_axis(index="train", columns="test")
    matrix.attrs["collapsed"] = collapsed
    if collapsed:
        is_everywhere = len(collapsed) == matrix.count().sum()
        _log.warning(
            "Collapsed to two classes, related and neutral, since the system or the corpus has only those: %s. "
            "Such a score does not compare with a three-class one.",
            "every cell" if is_everywhere else ", ".join(f"{train} on {test}" for train, test in collapsed),
        )
    return matrix


# Asking a system


class _Answers:
    """One system's checked answers. It is asked about two texts only once, since it may be slow, or paid for."""

    def __init__(self, predict: Callable[[pd.DataFrame], Any]) -> None:
        self._predict = predict
        self._labels: dict[tuple[str, str], str] = {}
        self._places: list[str] = []

    def ask(self, pair_sets: Sequence[PairSet]) -> None:
        for corpus, _, pairs in pair_sets:
            new = pairs[[texts not in self._labels for texts in _texts(pairs)]].drop_duplicates(_INPUTS)
            if new.empty:
                continue
            places = [f"{corpus.name}, pair {pair_id!r}" for pair_id in new["id"]]
            labels = _checked_labels(self._predict(new[_INPUTS].reset_index(drop=True)), places)
            self._labels.update(zip(_texts(new), labels, strict=True))
            self._places += places
            require_one_task(list(self._labels.values()), self._places.__getitem__)

    def evaluate(self, pair_sets: Sequence[PairSet], trained_on: Sequence[str] = ()) -> list[Evaluation]:
        """The system is binary on every set or on none, whatever it happens to answer on one."""
        is_binary = RELATED in trained_on or RELATED in self._labels.values()
        classes = COLLAPSED if is_binary else _THREE_CLASSES
        return [
            evaluate(corpus, subset, pairs, [self._labels[texts] for texts in _texts(pairs)], classes)
            for corpus, subset, pairs in pair_sets
        ]


def _texts(pairs: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(pairs["premise"], pairs["conclusion"], strict=True))


def _fit_and_evaluate(
    estimator: Any, corpus: RelationData, training: pd.DataFrame, pair_sets: Sequence[PairSet]
) -> list[Evaluation]:
    from sklearn.base import clone

    if training.empty:
        raise AriesError(f"{corpus.name} has no training pairs. Add some, or give a function, which is not trained.")
    fitted = clone(estimator, safe=False)
    fitted.fit(training[_INPUTS], training["label"].to_numpy(object))
    answers = _Answers(fitted.predict)
    answers.ask(pair_sets)
    return answers.evaluate(pair_sets, corpus.classes)


def _for_tables(function: Callable[..., Any]) -> Callable[[pd.DataFrame], Any]:
    """The function itself if it takes one table, and else one that gives it each row's two texts."""
    try:
        inspect.signature(function).bind("one table")
    except TypeError:
        return lambda pairs: [function(premise, conclusion) for premise, conclusion in _texts(pairs)]
    return function


def _checked_labels(answers: Any, places: Sequence[str]) -> list[str]:
    given = [answers] if answers is None or isinstance(answers, str) else list(answers)
    if len(given) != len(places):
        raise AriesError(f"The system gave {len(given)} labels for {len(places)} pairs. It must give one for each row.")
    words = [str(answer).strip() for answer in given]
    first_places: dict[str, str] = {}
    for word, place in zip(words, places, strict=True):
        if word.lower() not in SYNONYMS:
            first_places.setdefault(word, place)
    if first_places:
        faults = [f"Unknown label {word[:60]!r} ({place})." for word, place in first_places.items()]
        raise AriesError("\n".join(faults[:_MOST_LISTED]) + f" The system must answer one of: {', '.join(SYNONYMS)}.")
    return [SYNONYMS[word.lower()] for word in words]


# Records


def add_predictions(name: str, evaluation: Evaluation, fingerprint: str, split_kind: str, folder: Path) -> Path:
    """Write the record of `aries score relations --add`."""
    sampling = Sampling.model_validate({"split": split_kind})
    corpus = evaluation.corpus
    parameters = _parameters(name, corpus, [corpus], sampling, _departures(sampling, Sampling()))
    return _save(parameters, {corpus: fingerprint}, [evaluation], folder, seconds=0, training_pairs=0)


def gold_file_name(path: Path, fingerprint: str, folder: Path | None) -> str:
    """What the records in `folder` call a user's gold labels, so that other data never takes their place.

    It is the path from the folder's parent, which is the same wherever the command runs. Translations of a corpus may
    differ in nothing else. If that name stands for other data already, the start of the fingerprint is added.
    """
    if folder is None:
        return path.name
    try:
        name = Path(os.path.relpath(path.resolve(), folder.resolve().parent)).as_posix()
    except ValueError:  # on another drive
        name = path.resolve().as_posix()
    records = records_of(RelationStudy.name, Record, folder) if folder.is_dir() else []
    is_taken = any(record.data.get(name, fingerprint) != fingerprint for record in records)
    return f"{name} ({fingerprint[:6]})" if is_taken or name in CORPORA or name in SAMPLES else name


def _departures(sampling: Sampling, usual: Sampling) -> str:
    """A variant's name, such as `split=pair`, so that scores under two protocols never share a place in a table."""
    return "+".join(
        f"{setting}={getattr(sampling, setting) or 'all'}"
        for setting in ("split", "train_pairs", "cross_pairs")
        if getattr(sampling, setting) != getattr(usual, setting)
    )


def _parameters(name: str, train: str, tests: Sequence[str], sampling: Sampling, variant: str) -> RelationParameters:
    if not name.strip():
        raise AriesError("The system's name is empty. Give the name that the leaderboard should show.")
    return RelationParameters(
        study=RelationStudy.name,
        profile=EXTERNAL,
        task=EXTERNAL,
        model=name,
        variant=variant,
        train=train,
        tests=tuple(tests),
        seed=0,
        settings=Settings.from_stored({}),
        **sampling.model_dump(include=set(Sampling.model_fields)),
    )


def _save(
    parameters: RelationParameters,
    fingerprints: Mapping[str, str],
    evaluations: list[Evaluation],
    folder: Path,
    seconds: float,
    training_pairs: int,
) -> Path:
    record = Record.finishing_now(
        parameters, fingerprints, 0, seconds=seconds, training_pairs=training_pairs, evaluations=evaluations
    )
    return write_record(record, folder)
