"""Tasks and metrics in the words of the chapters. One that is not listed keeps the name that the commands use."""

_TASKS = {
    "baseline": "baselines",
    "seqcls": "sequence classification",
    "tokcls": "token classification",
    "seqaln": "sequence alignment",
    "external": "added by a user",
    "audit": "the audit",
    "structure": "the audit, on whole documents",
    "pooled": "one system for all corpora",
    "left-out": "one system, tested on a corpus left out",
    "parse": "the parser",
    "prompt": "a prompted language model",
    "stl": "single-task tagger",
    "mtl": "multi-task tagger",
    "finetune": "fine-tuned tagger",
    "nudge": "nudged gold spans",
}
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
    "labelled_link_f1": "labelled link F1",
    "link_precision": "link precision",
    "link_recall": "link recall",
    "relation_f1": "relation F1",
}


def task_name(task: str) -> str:
    return _TASKS.get(task, task)


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric)
