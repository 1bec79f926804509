"""The speed benchmarks, and what the shortcuts do to development scores."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from aries_lib.benchmark.commands import GROWTH, CommandsRecord, ScoringRecord
from aries_lib.benchmark.training import (
    ADAPTERS,
    FIRST_EPOCH,
    LARGE_MODEL_RECIPES,
    RECIPES,
    TRAINER,
    TUNED,
    WHOLE_LAYERS,
    LargeModelRecord,
    SpeedRecord,
)
from aries_lib.comparing.systems import SystemKey
from aries_lib.relations.runs import Record
from aries_lib.studies import RelationStudy
from aries_lib.study.profiles import expand, load_profile
from book._code.board import Board
from book._code.markup import InlineValues, Table, TableCell, TableRow, counted, estimate_cell, mean_cell
from book._code.not_run import required, unless_not_run
from book._code.results import SIX_EPOCHS
from book._code.values import Number
from book._code.verdicts import interval_verdict, points


@unless_not_run
def speed_table(found: SpeedRecord | None) -> Table:
    record = required(found, "the benchmark of training")
    layouts = sorted({(timing.processes, timing.threads) for timing in record.timings})
    rates = {(timing.recipe, timing.processes, timing.threads): timing.pairs_per_second for timing in record.timings}
    rows = []
    for recipe, title in RECIPES.items():
        ratio = "" if recipe in (TUNED, FIRST_EPOCH) else _times(record.best(TUNED) / record.best(recipe))
        rows.append([title, *(_rate(rates[recipe, *layout]) for layout in layouts), ratio])
    header: TableRow = [
        "recipe",
        *(_layout_heading(*layout) for layout in layouts),
        TableCell("tuned path", "is faster by"),
    ]
    machine, versions = record.hardware, record.versions
    caption = (
        f"Training pairs a second: {record.model}, batches of {record.settings.batch_size}, {record.pairs} pairs "
        f"of {record.corpus}. {machine['processor']}, {machine['cores']} cores, {machine['memory_gb']} GB, "
        f"bfloat16 in hardware: {machine['bfloat16']}. torch {versions['torch']}, transformers "
        f"{versions['transformers']}. The ratio sets the better column of each row against the other's better one."
    )
    return Table(caption, header, rows, name="training", metric="training pairs a second")


def _rate(pairs_per_second: float) -> Number:
    return Number(pairs_per_second, ".2f" if pairs_per_second < 1 else ".1f")


def _times(ratio: float) -> Number:
    return Number(ratio, ".1f", " ×")


def _layout_heading(processes: int, threads: int) -> TableCell:
    threads_note = counted(threads, "thread")
    return TableCell(
        counted(processes, "process", "processes"), f"{threads_note} each" if processes > 1 else threads_note
    )


@unless_not_run
def large_model_table(found: LargeModelRecord | None) -> Table:
    record = required(found, "the benchmark of a large model")
    rows = [
        [
            LARGE_MODEL_RECIPES[recipe],
            _rate(timing.trained_pairs_per_second),
            Number(100 * timing.gflops / record.bare_gflops, ".0f", "%"),
            _rate(timing.scored_pairs_per_second),
            Number(timing.memory_gb, ".1f"),
        ]
        for recipe, timing in record.timings.items()
    ]
    header: TableRow = [
        "recipe",
        TableCell("training", "pairs a second"),
        TableCell("its share", "of the bare rate"),
        TableCell("scoring", "pairs a second"),
        TableCell("memory", "GB at most"),
    ]
    settings, machine = record.settings, record.hardware
    caption = (
        f"One thread of {machine['processor']}, bfloat16 in hardware: {machine['bfloat16']}. {record.model} with "
        f"{settings.frozen_layers} layers frozen, for {settings.epochs} epochs over {record.pairs} pairs of "
        f"{record.corpus}. The bare rate was {record.bare_gflops:.0f} billion operations a second."
    )
    return Table(caption, header, rows, name="large-model", metric="speed and memory")


@unless_not_run
def adapter_ratios(found: LargeModelRecord | None) -> InlineValues:
    """How many times as fast adapters are as whole layers, in `training` and `scoring`, and as the `trainer`."""
    timings = required(found, "the benchmark of a large model").timings
    adapters, layers, trainer = timings[ADAPTERS], timings[WHOLE_LAYERS], timings[TRAINER]
    return InlineValues(
        training=f"{adapters.trained_pairs_per_second / layers.trained_pairs_per_second:.1f}",
        scoring=f"{adapters.scored_pairs_per_second / layers.scored_pairs_per_second:.1f}",
        trainer=f"{adapters.trained_pairs_per_second / trainer.trained_pairs_per_second:.1f}",
    )


@unless_not_run
def commands_table(found: CommandsRecord | None) -> Table:
    record = required(found, "the benchmark of the commands")
    rows: list[TableRow] = []
    for command, (small, *large) in groupby(record.timings, attrgetter("command")):
        row: TableRow = [command, f"{small.size:,} {small.unit}" if large else "none", Number(small.seconds, ".1f")]
        growth = [Number(large[0].seconds, ".1f"), _times(large[0].seconds / small.seconds)] if large else ["", ""]
        rows.append([*row, *growth])
    header: TableRow = [
        "command",
        "small input",
        TableCell("seconds", "on that"),
        TableCell("seconds", "on ten times as much"),
        "ratio",
    ]
    machine = record.hardware
    cores = counted(int(machine["cores"] or 0), "core")
    caption = f"Whole processes on generated files, each timed once. {machine['processor']}, {cores}."
    return Table(caption, header, rows, name="commands", metric="seconds")


@unless_not_run
def scoring_table(found: ScoringRecord | None) -> Table:
    record = required(found, "the benchmark of scoring")
    seconds = {(timing.command, timing.size): timing.seconds for timing in record.timings}
    rows = []
    for timing in record.timings:
        size = growth = ""
        if timing.size:
            size = Number(timing.size, ",")
            if seconds_for_a_tenth := seconds.get((timing.command, timing.size // GROWTH)):
                growth = _times(timing.seconds / seconds_for_a_tenth)
        rows.append([timing.command, size, Number(timing.seconds, ".2f"), Number(timing.memory_gb, ".2f"), growth])
    header: TableRow = ["", "predictions", "seconds", "GB", TableCell("time", "against a tenth")]
    caption = f"Whole processes on generated files, the median of three. {record.hardware['processor']}."
    return Table(caption, header, rows, name="scoring")


def tuning_boards(records: Sequence[Record], system: SystemKey, profile: str = "tuning") -> dict[str, Board]:
    """The system's runs in that profile, by variant. Each board has every corpus that any variant was run on."""
    runs = [run for run in records if run.parameters.profile == profile and SystemKey.of(run.parameters) == system]
    corpora = sorted({record.parameters.train for record in runs})
    labels = {record.parameters.variant: record.parameters.label for record in runs}
    return {variant: Board(RelationStudy.name, labels[variant], runs, corpora) for variant in sorted(labels)}


@unless_not_run
def tuning_table(records: Sequence[Record], system: SystemKey, profile: str = "tuning") -> Table:
    boards = required(tuning_boards(records, system, profile), f"{system}, in the {profile} profile")
    corpora = next(iter(boards.values())).corpora
    rows: list[TableRow] = []
    for variant, board in boards.items():
        settings = board.records[0].parameters.settings
        note = (
            f"rate {settings.learning_rate:g}, {settings.epochs} epochs, weight power {settings.class_weight_power:g}"
        )
        rows.append([TableCell(variant, note), *_development_cells(board, system, corpora)])
    caption = f"Development macro-F1 in percent at the best epoch, of {system}."
    return Table(caption, ["variant", *corpora, "mean"], rows, name=f"tuning-{system.name}", best="column")


def forms_table(records: Sequence[Record]) -> Table:
    planned = [run for run in expand(load_profile("large-tuning")) if run.parameters.variant != SIX_EPOCHS]
    boards = {run.parameters.variant: Board(RelationStudy.name, run.parameters.label, records) for run in planned}
    corpus = planned[0].parameters.train
    rows: list[TableRow] = [
        [system.name, *(estimate_cell(board.measure(system, corpus, subset="dev")) for board in boards.values())]
        for system in dict.fromkeys(SystemKey.of(run.parameters) for run in planned)
    ]
    caption = f"Development macro-F1 in percent on {corpus} at the best epoch, by form, with 95% intervals."
    return Table(caption, ["", *boards], rows, name="forms", best="row")


def _development_cells(board: Board, system: SystemKey, corpora: Sequence[str]) -> TableRow:
    scores = [mean_cell(board.measure(system, corpus, subset="dev")) for corpus in corpora]
    return [*scores, estimate_cell(board.measure(system, corpora, subset="dev"))]


@unless_not_run
def development_gap(boards: Mapping[str, Board], system: SystemKey, first: str, second: str) -> InlineValues:
    """One of `boards` minus another, on the `corpora` that both have: the gap in `points`, and the `verdict`."""
    compared = {name: required(boards.get(name), name) for name in (first, second)}
    shared = [name for name in compared[first].corpora if all(board.runs(system, name) for board in compared.values())]
    sides = {name: board.measure(system, shared, subset="dev") for name, board in compared.items()}
    gap = sides[first].minus(sides[second])
    failures = [
        f" The run “{name}” on {record.parameters.train} failed to learn, as {record.failure}."
        for name, side in sides.items()
        for record in side.records
        if record.failure
    ]
    corpora = " and ".join(shared) if len(shared) < 3 else f"{len(shared)} corpora"
    return InlineValues(corpora=corpora, points=points(gap), verdict=interval_verdict(gap) + "".join(failures))
