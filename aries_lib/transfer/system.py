"""Fitting the whole system: probes of frozen models, and over them a head for each of three views of a pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aries_lib.errors import AriesError
from aries_lib.labels import COLLAPSED, CONFLICT, INFERENCE, NEUTRAL, collapse
from aries_lib.relations.data import RelationData, require_pairs
from aries_lib.transfer.examples import Examples
from aries_lib.transfer.heads import LINEAR, TREES, Groups, Head, Member, fit_head
from aries_lib.transfer.inputs import LIKENESS, MODEL, NEIGHBOURS, POSITION, WORDS, InputMaker, Inputs, Matrix
from aries_lib.transfer.probes import Probe, fit_probe
from aries_lib.transfer.settings import TransferSettings
from aries_lib.views import PLAIN, POSITION_ONLY, TEXT_ONLY

# Each view's groups of cues, in the order in which its candidates add them, and how many the first candidate has.
_TEXT = (MODEL, LIKENESS, WORDS)
_VIEWS = {PLAIN: ((*_TEXT, POSITION, NEIGHBOURS), 4), TEXT_ONLY: (_TEXT, 1), POSITION_ONLY: ((POSITION,), 1)}


@dataclass(frozen=True)
class TransferSystem:
    """`heads` are by view: plain, text-only and position-only. None is told which corpus a pair is from."""

    classes: tuple[str, ...]
    training_pairs: int
    heads: dict[str, Head]
    _probes: dict[str, Probe]
    _inputs: InputMaker

    @property
    def facts(self) -> dict[str, Any]:
        return self._inputs.facts

    def predict(self, data: RelationData, pairs: pd.DataFrame) -> dict[str, list[str]]:
        """Labels by view. For a list of pairs, plain is text-only, and position-only is left out."""
        inputs = self._inputs(data, pairs)
        groups = _with_scores(inputs, {name: probe(inputs.states[name]) for name, probe in self._probes.items()})
        heads = self.heads if data.has_positions else dict.fromkeys((PLAIN, TEXT_ONLY), self.heads[TEXT_ONLY])
        labels = {view: head.predict(groups) for view, head in heads.items()}
        return {view: list(map(collapse, own)) if self.classes == COLLAPSED else own for view, own in labels.items()}


def _with_scores(inputs: Inputs, scores: dict[str, Matrix]) -> Groups:
    return inputs.cues | {name: np.hstack([own, inputs.cues[name]]) for name, own in scores.items()}


def _joined(parts: Sequence[Inputs]) -> Inputs:
    """A group that a part lacks is NaN there, and no head reads those rows."""
    states = {
        name: [np.vstack(block) for block in zip(*(own.states[name] for own in parts), strict=True)]
        for name in parts[0].states
    }
    widths = {name: cues.shape[1] for own in parts for name, cues in own.cues.items()}
    cues = {
        name: np.vstack([own.cues.get(name, np.full((len(own.cues[WORDS]), width), np.nan)) for own in parts])
        for name, width in widths.items()
    }
    return Inputs(states, cues)


def _candidates(view: str, groups: Groups) -> dict[str, list[Member]]:
    """A linear head over more and more groups; then over all of them, trees, and the two together."""
    names, first = _VIEWS[view]
    steps = [tuple(filter(groups.__contains__, names[:count])) for count in range(first, len(names) + 1)]
    linear, trees = Member(LINEAR, steps[-1]), Member(TREES, steps[-1])
    ladder = {f"{LINEAR}, up to {own[-1]}": [Member(LINEAR, own)] for own in steps}
    return ladder | {TREES: [trees], f"{LINEAR} and {TREES}": [linear, trees]}


def fit_transfer(
    model: str, corpora: Sequence[RelationData], settings: TransferSettings, *, for_unseen: bool, device: str = "auto"
) -> TransferSystem:
    """Reads the training and development splits of `corpora`, and nothing else.

    With `for_unseen`, each choice is judged on one of them at a time, by candidates that learnt from the others.
    """
    if len(corpora) < 1 + for_unseen:
        raise AriesError(f"This needs at least {1 + for_unseen} training corpora. Name more under train.")
    frames = []
    for data in corpora:
        train, dev = data.part("train", settings.train_pairs), data.part("dev", settings.dev_pairs)
        require_pairs(data, train, dev)
        frames.append(pd.concat([train, dev]).assign(corpus=data.name, placed=data.has_positions))
    examples = Examples(pd.concat(frames, ignore_index=True), for_unseen)
    maker = InputMaker(model, settings.sentence_model, device)
    inputs = _joined([maker(data, pairs) for data, pairs in zip(corpora, frames, strict=True)])

    probes = {name: fit_probe(blocks, examples) for name, blocks in inputs.states.items()}
    groups = _with_scores(inputs, {name: scores for name, (_, scores) in probes.items()})
    placed = examples.table["placed"].to_numpy(bool)
    heads = {
        view: fit_head(_candidates(view, groups), groups, examples, placed | (view == TEXT_ONLY))
        for view in (_VIEWS if placed.any() else [TEXT_ONLY])
    }
    typed = examples.table["label"].isin([INFERENCE, CONFLICT]).any()
    return TransferSystem(
        (INFERENCE, CONFLICT, NEUTRAL) if typed else COLLAPSED,
        int(examples.trains.sum()),
        {PLAIN: heads[TEXT_ONLY]} | heads,
        {name: probe for name, (probe, _) in probes.items()},
        maker,
    )
