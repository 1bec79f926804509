"""A classifier of two texts, of any size: counted words or a frozen model under a linear head, or a fine-tuned one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aries_lib.audit.settings import TFIDF, AuditSettings
from aries_lib.errors import AriesError
from aries_lib.metrics import score_relations
from aries_lib.relations.baselines import Features, word_features
from aries_lib.relations.data import RelationData, require_pairs

_INVERSE_PENALTIES = (0.3, 1.0, 3.0, 10.0)
# With nothing to make up for rare classes, a head must fit closely to predict them at all.
_UNWEIGHTED_INVERSE_PENALTIES = (1.0, 3.0, 10.0, 30.0, 100.0)
# How far a class's rarity is made up for: not at all, up to wholly.
_BALANCES = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Reader:
    """`logits` has a column for each of `classes`. `facts` describe the pretrained model, if there is one."""

    classes: tuple[str, ...]
    logits: Callable[[pd.DataFrame], NDArray[np.float64]]
    chosen: dict[str, float]
    facts: dict[str, Any]

    def predict(self, pairs: pd.DataFrame) -> list[str]:
        return [self.classes[column] for column in self.logits(pairs).argmax(1)]


def fit_reader(
    model: str,
    data: RelationData,
    train: pd.DataFrame,
    dev: pd.DataFrame,
    settings: AuditSettings,
    *,
    weighted: bool = True,
    seed: int = 1,
    device: str = "auto",
) -> Reader:
    """`model` is tfidf, a hub name or a folder. It is frozen, unless `settings` has `fine_tuning`."""
    require_pairs(data, train, dev)
    if train["label"].nunique() < 2:
        raise AriesError(f"These {len(train)} training pairs of {data.name} have one label. Raise train_pairs.")
    if model == TFIDF:
        return _linear(word_features(train, "premise", "conclusion"), {}, data, train, dev, weighted)
    if settings.fine_tuning is None:
        return _linear(*_frozen_features(model, train, device), data, train, dev, weighted)

    from aries_lib.relations.tasks import build_model, describe_model
    from aries_lib.relations.training import fit, pair_logits

    tuning = settings.fine_tuning if weighted else settings.fine_tuning.model_copy(update={"class_weight_power": 0})
    classifier = build_model("seqcls", model, data.classes, tuning, seed, device)
    best = max(fit(classifier, data, train, dev, seed), key=lambda point: point["dev_macro_f1"])
    chosen = {"epoch": best["epoch"]}
    return Reader(data.classes, lambda pairs: pair_logits(classifier, pairs), chosen, describe_model(classifier))


def _frozen_features(model: str, train: pd.DataFrame, device: str) -> tuple[Features, dict[str, Any]]:
    from sklearn.preprocessing import StandardScaler

    from aries_lib.pretrained.frozen_encoders import load_encoder

    encoder = load_encoder(model, device)

    def stacked(pairs: pd.DataFrame) -> NDArray[np.float32]:
        blocks = encoder.blocks(list(pairs["premise"]), list(pairs["conclusion"]))
        return np.hstack([*blocks.states, blocks.scores])

    scaler = StandardScaler().fit(stacked(train))
    return lambda pairs: scaler.transform(stacked(pairs)) / scaler.n_features_in_**0.5, encoder.facts


def _linear(
    features: Features,
    facts: dict[str, Any],
    data: RelationData,
    train: pd.DataFrame,
    dev: pd.DataFrame,
    weighted: bool,
) -> Reader:
    """The classes' odds are moved after fitting, which costs nothing and suits any rate of neutral pairs in `dev`."""
    from sklearn.linear_model import LogisticRegression

    classes = tuple(sorted(set(train["label"])))
    seen, met = (np.log([(own["label"] == label).sum() + 1 for label in classes]) for own in (train, dev))
    inputs, dev_inputs, dev_labels = features(train), features(dev), list(dev["label"])
    options = []
    for penalty in _INVERSE_PENALTIES if weighted else _UNWEIGHTED_INVERSE_PENALTIES:
        head = LogisticRegression(C=penalty, max_iter=1000).fit(inputs, list(train["label"]))
        logits = head.predict_log_proba(dev_inputs)
        for balance in _BALANCES if weighted else (None,):
            shift = 0 if balance is None else (1 - balance) * met - seen
            predicted = [classes[column] for column in (logits + shift).argmax(1)]
            score = score_relations(dev_labels, predicted, data.classes)["macro_f1"]
            options.append((score, head, shift, {"C": penalty} | ({} if balance is None else {"balance": balance})))
    _, head, shift, chosen = max(options, key=lambda option: option[0])
    return Reader(classes, lambda pairs: head.predict_log_proba(features(pairs)).astype(float) + shift, chosen, facts)
