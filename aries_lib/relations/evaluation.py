"""Scoring predictions for a corpus's pairs."""

from collections.abc import Sequence

import pandas as pd

from aries_lib.metrics.evaluation import Evaluation, Subset, evaluate_labels
from aries_lib.relations.data import RelationData


def evaluate(
    data: RelationData, subset: Subset, pairs: pd.DataFrame, predicted: Sequence[str], classes: Sequence[str]
) -> Evaluation:
    """Score a system's labels for some pairs of a corpus.

    Args:
        data: The corpus.
        subset: What the pairs are: "dev", "test" or "matched".
        pairs: Rows of `data.pairs` or `data.matched`.
        predicted: A label for each of the pairs.
        classes: The labels that the system knows.

    Returns:
        The scores, and what an interval or a paired test needs. It holds no text.

    Example:
        >>> from aries_lib.relations import load_pairs
        >>> data = load_pairs("sample-town")
        >>> test = data.part("test")
        >>> evaluate(data, "test", test, test["label"], data.classes).scores["macro_f1"]
        1.0
    """
    return evaluate_labels(
        data.name,
        subset,
        ids=list(pairs["id"]),
        documents=list(pairs["document"]),
        gold=list(pairs["label"]),
        predicted=list(predicted),
        corpus_classes=data.classes,
        system_classes=classes,
    )
