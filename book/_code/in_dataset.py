"""Relations within a corpus."""

from collections.abc import Sequence
from types import SimpleNamespace

from aries_lib.comparing.systems import SystemKey
from book._code.board import Board, Measurement, with_positions
from book._code.markup import InlineValues, Table, TableEntry, estimate_cell, in_words, percent
from book._code.not_run import NotRunNotice, unless_not_run
from book._code.papers import IN_DATASET, aries_encoder_mean
from book._code.relations import (
    CONTROLS,
    DECODER,
    ENCODER,
    LARGE_DECODER,
    LARGE_ENCODER,
    systems_table,
    within_against_across,
)
from book._code.verdicts import comparison

_SUBSET_NAMES = {"test": "test split", "matched": "matched set", "dev": "development set"}


@unless_not_run
def in_dataset_table(board: Board, subset: str = "test", *, paper: bool = False) -> Table:
    def cell_of(system: SystemKey, corpora: Sequence[str]) -> TableEntry:
        return estimate_cell(board.measure(system, corpora, subset=subset))

    caption = f"Macro-F1 in percent on each corpus's own {_SUBSET_NAMES[subset]}. The small figures are 95% intervals."
    return systems_table(board, cell_of, caption, f"in-dataset-{subset}", IN_DATASET if paper else None, subset)


@unless_not_run
def corpora_led(board: Board, first: SystemKey, second: SystemKey) -> InlineValues:
    """The names of the corpora on which the `first` has the higher score, and of those on which the `second` has."""
    gaps = {name: board.measure(first, name).minus(board.measure(second, name)) for name in board.columns(second)}
    return InlineValues(
        first=in_words([name for name, gap in gaps.items() if gap.value > 0]),
        second=in_words([name for name, gap in gaps.items() if gap.value < 0]),
    )


def large_decoder(large: Board, small: Board) -> InlineValues | NotRunNotice:
    """gpt2-medium against the small decoder."""
    corpora = with_positions(large.corpora)
    return comparison(large.measure(LARGE_DECODER, corpora), small.measure(DECODER, corpora))


def large_encoder(large: Board, small: Board) -> SimpleNamespace:
    """roberta-large against the small encoder, against both controls, and `elsewhere`, and the `papers` mean."""
    corpora = with_positions(large.corpora)

    def scores(subset: str) -> Measurement:
        return large.measure(LARGE_ENCODER, corpora, subset=subset)

    return SimpleNamespace(
        over_small=comparison(scores("test"), small.measure(ENCODER, corpora)),
        over_position=comparison(scores("test"), small.measure(CONTROLS["test"], corpora)),
        matched=comparison(scores("matched"), small.measure(CONTROLS["matched"], corpora, subset="matched")),
        elsewhere=within_against_across(large, LARGE_ENCODER),
        papers=percent(aries_encoder_mean(corpora)),
    )
