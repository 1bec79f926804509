"""A user's own system, scored over the whole cross-dataset matrix, and its records."""

import inspect
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from aries_lib.errors import AriesError, unknown_choice
from aries_lib.experiment.folders import runs_folder
from aries_lib.experiment.record import write_record
from aries_lib.labels import SYNONYMS
from aries_lib.metrics import Evaluation
from aries_lib.metrics.relation_report import classes_in
from aries_lib.relations import RelationData, evaluate, load_pairs
from aries_lib.relations.runs import Record, RelationParameters, Sampling
from aries_lib.relations.settings import EXTERNAL, Settings
from aries_lib.relations.study import RelationPart, RelationStudy
from aries_lib.study.profiles import load_profile

# All that a system is shown of a pair.
_INPUTS = ["premise", "conclusion"]


def external_parameters(name: str, train: str, tests: Sequence[str], sampling: Sampling) -> RelationParameters:
    if not name.strip():
        raise AriesError("The system's name is empty. Give the name that the leaderboard should show.")
    caps = sampling.model_dump(include=set(Sampling.model_fields))
    return RelationParameters(
        study=RelationStudy.name,
        profile=EXTERNAL,
        task=EXTERNAL,
        model=name,
        train=train,
        tests=tuple(tests),
        seed=0,
        settings=Settings.from_stored({}),
        **caps,
    )


def save_external(
    parameters: RelationParameters,
    fingerprints: dict[str, str],
    evaluations: list[Evaluation],
    results: str | Path | None,
    seconds: float = 0,
    training_pairs: int = 0,
) -> Path:
    record = Record.finishing_now(
        parameters, fingerprints, 0, seconds=seconds, training_pairs=training_pairs, evaluations=evaluations
    )
    return write_record(record, Path(results) if results else runs_folder())


def _labels(answers: Any, count: int) -> list[str]:
    given = [answers] if answers is None or isinstance(answers, str) else list(answers)
    if len(given) != count:
        raise AriesError(f"The system gave {len(given)} labels for {count} pairs. It must give one for each row.")
    for label in (own for own in given if str(own).strip().lower() not in SYNONYMS):
        raise unknown_choice("label", label, SYNONYMS)
    return [SYNONYMS[str(label).strip().lower()] for label in given]


def _takes_two_texts(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind("one table")
    except TypeError:
        return True
    return False


def evaluate_system(
    system: Any,
    corpora: Sequence[str | Path] | None = None,
    *,
    profile: str = "cpu",
    name: str | None = None,
    results: str | Path | None = None,
) -> pd.DataFrame:
    """Macro-F1 by training corpus (rows) and test corpus (columns), on the profile's splits and caps.

    `system` is a scikit-learn estimator, which is cloned and fitted for each row; or a function, which is not trained:
    of a DataFrame with the columns premise and conclusion, or of those two texts. With a `name`, records are saved.
    """
    from sklearn.base import clone

    if not (trains := hasattr(system, "fit")) and not callable(system):
        raise AriesError(f"{system!r} is no system. Give a function, or an estimator with fit and predict.")
    settings = load_profile(profile).parts.get(RelationStudy.name)
    if not isinstance(settings, RelationPart):
        raise AriesError(f"The profile {profile} has no corpora of pairs. Choose another, such as cpu.")
    listed = [corpora] if isinstance(corpora, str | Path) else corpora or settings.corpora
    data = {str(source): load_pairs(source, settings.split) for source in listed}
    folder = results or (runs_folder() if name else None)  # a fault shows before any training
    # A function's answers are asked for once: it may be slow, or paid for.
    answered: dict[tuple[str, str], str] = {}

    def ask(pairs: pd.DataFrame) -> list[str]:
        texts = list(zip(pairs["premise"], pairs["conclusion"], strict=True))
        if new := [two for two in dict.fromkeys(texts) if two not in answered]:
            answers = (
                [system(*two) for two in new]
                if _takes_two_texts(system)
                else system(pd.DataFrame(new, columns=_INPUTS))
            )
            answered.update(zip(new, _labels(answers, len(new)), strict=True))
        return [answered[two] for two in texts]

    def row(home: RelationData) -> dict[str, float]:
        started, own = time.perf_counter(), external_parameters(name or EXTERNAL, home.name, list(data), settings)
        training = home.part("train", own.train_pairs)
        fitted = (
            clone(system, safe=False).fit(training[_INPUTS], training["label"].to_numpy(object)) if trains else None
        )
        evaluations = []
        for corpus, subset, pairs in own.pair_sets(data):
            if subset != "dev":
                labels = ask(pairs) if fitted is None else _labels(fitted.predict(pairs[_INPUTS]), len(pairs))
                evaluations.append(
                    evaluate(corpus, subset, pairs, labels, home.classes if trains else classes_in(labels))
                )
        if name:
            fingerprints = {key: corpus.fingerprint for key, corpus in data.items()}
            save_external(own, fingerprints, evaluations, folder, time.perf_counter() - started, len(training) * trains)
        return {one.corpus: one.scores["macro_f1"] for one in evaluations if one.subset == "test"}

    matrix = pd.DataFrame([row(home) for home in data.values()], index=list(data))
    return matrix.rename_axis(index="train", columns="test")
