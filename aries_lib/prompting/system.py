"""A language model with a prompt and some solved examples, as a system that labels pairs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
from tqdm.auto import tqdm

from aries_lib.draws import draw
from aries_lib.errors import AriesError
from aries_lib.io.answer_store import AnswerStore, question_key
from aries_lib.labels import THREE_CLASSES, UNANSWERED
from aries_lib.prompting.prompt import Example, Prompt, load_prompt
from aries_lib.prompting.settings import PromptSettings
from aries_lib.relations.data import RelationData

# Examples are repeated in every question, so they are drawn from this share of a label's pairs, the shortest.
_SHORTEST_SHARE = 0.1
_MOST_AT_ONCE = 64


class LanguageModel(Protocol):
    """`identity` is whatever decides an answer, beside the question."""

    identity: Any
    facts: dict[str, Any]

    def answer(self, questions: Sequence[str], keep: Callable[[dict[str, str]], None]) -> None:
        """Hand each answer to `keep`, under its question, as soon as it comes."""


@dataclass(frozen=True)
class PromptedSystem:
    """A model that is asked about each pair. `prompted_system` makes one.

    Attributes:
        prompt: The prompt.
        examples: The solved examples in every question, each a premise, a conclusion and a label.
        not_labels: The answers so far that were no label, and how often each came.
    """

    model: LanguageModel = field(repr=False)
    store: AnswerStore = field(repr=False)
    prompt: Prompt
    examples: list[Example]
    not_labels: Counter[str] = field(default_factory=Counter)
    classes = THREE_CLASSES

    def questions(self, pairs: pd.DataFrame) -> list[str]:
        """The text that the model is sent for each pair."""
        texts = zip(pairs["premise"], pairs["conclusion"], strict=True)
        return [self.prompt.text(premise, conclusion, self.examples) for premise, conclusion in texts]

    def predict(self, pairs: pd.DataFrame) -> list[str]:
        """A label for each pair, or `unanswered`. A question whose answer is on disk is not asked again."""
        answers = self._answers(self.questions(pairs))
        labels = [self.prompt.label(answer) for answer in answers]
        self.not_labels.update(answer for answer, label in zip(answers, labels, strict=True) if label == UNANSWERED)
        return labels

    def _answers(self, questions: Sequence[str]) -> list[str]:
        keys = {question: question_key(self.model.identity, question) for question in questions}
        known = self.store.find(list(keys.values()))
        if new := [question for question, key in keys.items() if key not in known]:
            with tqdm(desc="questions", total=len(new), leave=False, disable=None) as bar:

                def keep(answers: dict[str, str]) -> None:
                    by_key = {keys[question]: answer for question, answer in answers.items()}
                    self.store.keep(by_key)
                    known.update(by_key)
                    bar.update(len(answers))

                self.model.answer(new, keep)
        return [known[keys[question]] for question in questions]


def prompted_system(
    model: str,
    settings: PromptSettings,
    answers: str | Path,
    examples_from: RelationData | None = None,
    *,
    seed: int = 1,
    device: str = "auto",
    requests_at_once: int = 4,
) -> PromptedSystem:
    """Set a language model up to label pairs. Nothing is asked yet.

    Args:
        model: The name that the server knows. Without `settings.address`, a hub name or a folder.
        settings: The prompt, the address and the number of examples.
        answers: The file in which the answers are kept.
        examples_from: The corpus whose training pairs give the examples, if `settings.shots` asks for any.
        seed: Decides which examples are drawn.
        device: Where a local model runs: auto, cpu, cuda or mps.
        requests_at_once: How many requests a server gets at a time.

    Returns:
        The system.

    Example:
        >>> settings = PromptSettings(address="http://localhost:8000/v1")
        >>> prompted_system("my-model", settings, "answers.sqlite").classes
        ('inference', 'conflict', 'neutral')
    """
    if requests_at_once not in range(1, _MOST_AT_ONCE + 1):
        raise AriesError(f"requests_at_once is {requests_at_once!r}. Give a whole number from 1 to {_MOST_AT_ONCE}.")
    prompt = load_prompt(settings.prompt)
    examples = []
    if settings.shots:
        if not prompt.takes_examples:
            raise AriesError(f"{settings.prompt}: for shots, add `example`, and put {{examples}} in the template.")
        if examples_from is None:
            raise AriesError("Shots are drawn from a corpus. Give it as examples_from.")
        examples = draw_examples(examples_from, settings.shots, seed)

    language_model: LanguageModel
    if settings.address:
        from aries_lib.prompting.server import ServedModel

        language_model = ServedModel(model, settings.address, settings.answer_tokens, prompt.request, requests_at_once)
    else:
        from aries_lib.prompting.local_model import LocalModel

        language_model = LocalModel(model, settings.answer_tokens, device)
    return PromptedSystem(language_model, AnswerStore(Path(answers)), prompt, examples)


def draw_examples(data: RelationData, shots: int, seed: int) -> list[Example]:
    """That many short training pairs of each label, in an order that the seed decides."""
    training = data.part("train")
    chosen: list[Any] = []
    for label in data.classes:
        pairs: list[Any] = list(training[training["label"] == label].itertuples())
        if len(pairs) < shots:
            raise AriesError(f"{data.name} has {len(pairs)} training pairs labelled {label}. Lower shots from {shots}.")
        pairs.sort(key=lambda pair: (len(pair.premise) + len(pair.conclusion), pair.id))
        shortest = pairs[: max(shots, int(len(pairs) * _SHORTEST_SHARE))]
        chosen += sorted(shortest, key=lambda pair: draw("shot", seed, pair.id))[:shots]
    chosen.sort(key=lambda pair: draw("order", seed, pair.id))
    return [(pair.premise, pair.conclusion, pair.label) for pair in chosen]
