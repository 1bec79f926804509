"""Short forms of the names of models and corpora."""

import re
from collections.abc import Iterable

_METRICS = {
    "macro_f1": "macro-F1",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "f1_inference": "F1 of inferences",
    "f1_conflict": "F1 of conflicts",
    "f1_neutral": "F1 of neutral pairs",
    "weighted_f1": "weighted F1",
    "span_f1": "span F1",
    "sentence_span_f1": "span F1 by sentence",
    "tag_f1": "tag F1",
    "component_f1": "component F1",
    "link_f1": "link F1",
    "labelled_link_f1": "relation F1",
    "link_precision": "link precision",
    "link_recall": "link recall",
    "relation_f1": "relation F1",
}


def short_name(name: str) -> str:
    """A hub name without its owner, or a path's last part."""
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1]


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", text)[:48]


def distinct_names(paths: Iterable[str]) -> dict[str, str]:
    """For each name or path, as few of its last parts as tell it from the others: en/test.csv beside de/test.csv."""
    parts_by_path = {path: re.split(r"[/\\]", path.rstrip("/\\")) for path in paths}
    names = {}
    for path, parts in parts_by_path.items():
        others = [other_parts for other, other_parts in parts_by_path.items() if other != path]
        names[path] = path
        for length in range(1, len(parts)):
            if all(other_parts[-length:] != parts[-length:] for other_parts in others):
                names[path] = "/".join(parts[-length:])
                break
    return names


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric)
