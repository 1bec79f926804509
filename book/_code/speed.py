"""The speed benchmark, and what the shortcuts do to development scores."""

from collections.abc import Sequence

from aries_lib.benchmark import FIRST_EPOCH, RECIPES, TUNED, ScoringRecord, SpeedRecord
from aries_lib.metrics import paired_test
from aries_lib.relations.runs import Record
from book._code.board import Board, SystemKey
from book._code.markup import Cell, Paragraph, Row, Table, estimate_cell, percent
from book._code.verdicts import points


def speed_table(record: SpeedRecord | None) -> Table | Paragraph:
    if record is None:
        return Paragraph("The benchmark was not run in these results.")
    layouts = sorted({(timing.processes, timing.threads) for timing in record.timings})
    rates = {(own.recipe, own.processes, own.threads): own.pairs_per_second for own in record.timings}
    rows: list[Row] = [
        [
            title,
            *(f"{rates[recipe, *layout]:.{2 if rates[recipe, *layout] < 1 else 1}f}" for layout in layouts),
            "" if recipe in (TUNED, FIRST_EPOCH) else f"{record.best(TUNED) / record.best(recipe):.1f} ×",
        ]
        for recipe, title in RECIPES.items()
    ]
    machine, versions = record.hardware, record.versions
    caption = (
        f"Training pairs a second: {record.model}, batches of {record.settings.batch_size}, {record.pairs} pairs "
        f"of {record.corpus}. {machine['processor']}, {machine['cores']} cores, {machine['memory_gb']} GB, "
        f"bfloat16 in hardware: {machine['bfloat16']}. torch {versions['torch']}, transformers "
        f"{versions['transformers']}. The ratio sets the better column of each row against the other's better one."
    )
    columns = [
        Cell(f"{n} process{'es' * (n > 1)}", f"{threads} thread{'s' * (threads > 1)}{' each' * (n > 1)}")
        for n, threads in layouts
    ]
    return Table(caption, ["recipe", *columns, Cell("tuned path", "is faster by")], rows)


def scoring_table(record: ScoringRecord | None) -> Table | Paragraph:
    if record is None:
        return Paragraph("This benchmark was not run in these results.")
    seconds = {(own.command, own.predictions): own.seconds for own in record.timings}
    rows: list[Row] = []
    for own in record.timings:
        tenth = seconds.get((own.command, own.predictions // 10)) if own.predictions else None
        size, growth = f"{own.predictions:,}" * bool(own.predictions), f"{own.seconds / tenth:.1f} ×" if tenth else ""
        rows.append([own.command, size, f"{own.seconds:.2f}", f"{own.memory_gb:.2f}", growth])
    caption = f"Whole processes on generated files, the median of three. {record.hardware['processor']}."
    return Table(caption, ["", "predictions", "seconds", "GB", Cell("time", "against a tenth")], rows, name="scoring")


def _variants(records: Sequence[Record], system: SystemKey) -> dict[str, Board]:
    own = [
        r
        for r in records
        if (r.parameters.profile, r.parameters.task, r.parameters.model) == ("tuning", *vars(system).values())
    ]
    corpora = sorted({record.parameters.train for record in own})
    labels = {record.parameters.variant: record.parameters.label for record in own}
    return {variant: Board(own, labels[variant], corpora) for variant in sorted(labels)}


def tuning_table(records: Sequence[Record], system: SystemKey) -> Table | Paragraph:
    boards = _variants(records, system)
    if not boards:
        return Paragraph(f"The tuning profile was not run for {system} in these results.")
    rows: list[Row] = []
    for variant, board in boards.items():
        settings = board.records[0].parameters.settings
        note = (
            f"rate {settings.learning_rate:g}, {settings.epochs} epochs, weight power {settings.class_weight_power:g}"
        )
        rows.append([Cell(variant, note), *_dev_cells(board, system, board.corpora)])
    caption = f"Development macro-F1 in percent at the best epoch: {system}, tuning profile."
    return Table(caption, ["variant", *next(iter(boards.values())).corpora, "mean"], rows)


def variant_difference(records: Sequence[Record], system: SystemKey, first: str, second: str) -> Paragraph:
    boards = _variants(records, system)
    return _dev_difference([boards[name] for name in (first, second) if name in boards], system, first, second)


def against_published(
    records: Sequence[Record], published: Board, system: SystemKey, variant: str
) -> list[Table | Paragraph]:
    """For a variant that differs from the published runs in one setting: both rows, and their difference."""
    if not (tried := _variants(records, system).get(variant)):
        return [Paragraph(f"The tuning profile was not run for {system} in these results.")]
    corpora = tried.corpora
    rows: list[Row] = [
        [Cell(name, note), *_dev_cells(board, system, corpora)]
        for name, note, board in (
            ("published", f"{published.profile} profile", published),
            (variant, "tuning profile", tried),
        )
    ]
    table = Table(f"Development macro-F1 in percent at the best epoch: {system}.", ["", *corpora, "mean"], rows)
    return [table, _dev_difference([tried, published], system, variant, "published")]


def _dev_cells(board: Board, system: SystemKey, corpora: Sequence[str]) -> Row:
    scores = [percent(board.score(system, name, name, "dev")) for name in corpora]
    return [*scores, estimate_cell(board.in_dataset(system, corpora, "dev"))]


def _dev_difference(both: Sequence[Board], system: SystemKey, first: str, second: str) -> Paragraph:
    shared = [name for name in both[0].corpora if all(own.runs(system, name) for own in both)] if both[1:] else []
    if not shared:
        return Paragraph(f"{first} and {second} were not both run on any corpus.")
    difference = paired_test(both[0].in_dataset(system, shared, "dev"), both[1].in_dataset(system, shared, "dev"))
    verdict = (
        "That cannot be told from noise." if difference.low <= 0 <= difference.high else "The interval leaves out zero."
    )
    where = f"On the development pairs of {' and '.join(shared) if len(shared) < 3 else f'{len(shared)} corpora'}"
    return Paragraph(f"{where}, {first} minus {second} is {points(difference)}. {verdict}")
