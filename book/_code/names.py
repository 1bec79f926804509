"""Systems, corpora and protocols in the chapters' words. What is not listed keeps the name that the commands use."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from aries_lib.comparing.systems import System
from aries_lib.corpora.registry import CORPORA, SAMPLES, TAGGED
from aries_lib.experiment import RunParameters
from aries_lib.relations.data import OTHER_DOCUMENTS, RECONSTRUCTED, SAME_DOCUMENT
from aries_lib.relations.settings import EXTERNAL
from aries_lib.study.profiles import BUILT_IN_FOLDER

_TASKS = {
    "baseline": "baseline",
    "seqcls": "sequence classification",
    "tokcls": "token classification",
    "seqaln": "sequence alignment",
    "external": "added by a user",
    "audit": "linear classifier of the audit",
    "structure": "links in whole documents",
    "pooled": "pooled system",
    "left-out": "left-out system",
    "parse": "parser",
    "prompt": "prompted",
    "stl": "single-task tagger",
    "mtl": "multi-task tagger",
    "finetune": "fine-tuned tagger",
    "nudge": "nudged gold spans",
}
_LABEL_PARTS = {
    "text-only": "text only",
    "position-only": "position only",
    "previous-unit": "a rule: each unit to the one before",
    "no-kin": "both debates left out",
    "unseen": "tested on mtc2",
    "together": "one for all corpora",
    "official": "official split",
    "german": "English and German",
    "sentences": "trained on sentences",
    "benchmark": "trained on the benchmark's pairs",
    "large": "at ARIES's size",
    "with-position": "with nearness",
    "whole-test-split": "on every test document",
    "genres": "another genre",
    "languages": "one of five languages",
    "all-documents": "on all the documents",
    "new-genres": "trained on other genres",
    "adapting": "trained on this genre",
    "head-start": "with a head start",
}
# These views do not use their run's model.
_WORDLESS_VIEWS = ("position-only", "previous-unit")
# The page that describes a profile's systems, or else a task's.
_CHAPTERS = {
    "large": "in-dataset",
    "german": "own/corpus",
    "genres": "transfer",
    "languages": "transfer",
    "new-genres": "transfer",
    "adapting": "transfer",
    "baseline": "in-dataset",
    "seqcls": "in-dataset",
    "tokcls": "in-dataset",
    "seqaln": "in-dataset",
    "audit": "reconstruction",
    "structure": "parser",
    "pooled": "transfer",
    "left-out": "transfer",
    "parse": "parser",
    "prompt": "prompting",
    "stl": "components",
    "mtl": "components",
    "finetune": "components",
}
_SPLITS = {"document": "split by document", "pair": "split by pair", "official": "the published split"}
_NEUTRALS = {
    SAME_DOCUMENT: "neutral pairs from the same document",
    OTHER_DOCUMENTS: "neutral pairs from other documents",
    RECONSTRUCTED: "neutral pairs as ARIES seems to have drawn them",
}


def task_name(task: str) -> str:
    return _TASKS.get(task, task)


def label_words(label: str) -> str:
    """What sets a run apart from the plain ones of the book's profile: "text only", for cpu+text-only."""
    parts = [part for part in label.split("+") if part != "cpu"]
    return ", ".join(map(_part_words, parts))


def _part_words(part: str) -> str:
    if share := re.fullmatch(r"(afresh|head-start)-(\d+)", part):
        return f"{_part_words(share[1])}, from {share[2]}% of it"
    return _LABEL_PARTS.get(part, part.replace("without-", "without "))


def system_title(system: System) -> str:
    """Such as "Parser: distilroberta-base, one for all corpora". A name that a user gave stays as it is."""
    if system.key.task == EXTERNAL:
        return system.name or system.key.name
    kind = task_name(system.key.task)
    parts = ["" if system.view in _WORDLESS_VIEWS else system.key.name, label_words(system.label)]
    return f"{kind[0].upper()}{kind[1:]}: {', '.join(filter(None, parts))}"


def chapter_of(system: System) -> str:
    """The address of the page that describes it, from a page at the top of the book."""
    if not system.is_published:
        return "your-runs.html"
    run = system.records[0].parameters
    task = "pooled" if run.task in ("baseline", "seqcls") and len(run.trains) > 1 else run.task
    page = _CHAPTERS.get(run.profile) or _CHAPTERS.get(task)
    return f"{page}.html" if page else ""


def facets_of(corpus: str) -> tuple[tuple[str, str], ...]:
    """What a page can be filtered by. Only a built-in corpus has any."""
    entry = CORPORA.get(corpus) or TAGGED.get(corpus)
    return (("language", entry.language), ("genre", entry.genre)) if entry else ()


def built_in_profiles() -> list[str]:
    return sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.yml"))


class Sampled(NamedTuple):
    """How a run's pairs were split and drawn. The defaults are the benchmark's protocol."""

    split: str = "document"
    neutrals: str = SAME_DOCUMENT

    @property
    def is_benchmark(self) -> bool:
        return self == Sampled()

    @property
    def name(self) -> str:
        """For a file."""
        return "benchmark" if self.is_benchmark else f"{self.split}-split-{self.neutrals}-neutrals"

    def __str__(self) -> str:
        whose = "The benchmark's protocol" if self.is_benchmark else "Not the benchmark's protocol"
        return f"{whose}: {_SPLITS[self.split]}, with {_NEUTRALS[self.neutrals]}."


def protocol_of(runs: Iterable[RunParameters]) -> Sampled | None:
    """The one that they share. A user's own corpus is left aside, since it may list its pairs and their splits."""
    built_in = (run for run in runs if all(name in CORPORA or name in SAMPLES for name in run.trains))
    found = {Sampled(**run.model_dump(include=set(Sampled._fields))) for run in built_in}
    return found.pop() if len(found) == 1 else None
