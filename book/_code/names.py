"""Tasks in the words of the chapters. One that is not listed keeps the name that the commands use."""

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


def task_name(task: str) -> str:
    return _TASKS.get(task, task)
