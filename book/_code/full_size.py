"""How the runs at the paper's size learnt, beside the checks that change their settings."""

from collections.abc import Sequence

from aries_lib.metrics.relations import scores_from_confusion
from aries_lib.names import short_name
from aries_lib.relations.runs import Record
from book._code.markup import NOT_APPLICABLE, Cell, Paragraph, Row, Table, percent

_PROFILES = ("paper", "paper-check")


def learning_table(records: Sequence[Record], corpus: str) -> Table | Paragraph:
    runs = [own for own in records if own.parameters.profile in _PROFILES and own.parameters.train == corpus]
    if not runs:
        return Paragraph(f"The paper profile was not run on {corpus} in these results.")
    epochs = max(len(own.curve) for own in runs)
    rows: list[Row] = []
    for record in sorted(runs, key=lambda own: (own.parameters.model, own.parameters.task, own.parameters.label)):
        own = record.parameters
        points = [Cell(percent(point["dev_macro_f1"]), f"{point['train_loss']:.2f}") for point in record.curve]
        note = f"{own.task}, {own.variant or 'paper profile'}, rate {own.settings.learning_rate:g}, seed {own.seed}"
        rows.append([Cell(short_name(own.model), note), *points, *[NOT_APPLICABLE] * (epochs - len(points))])
    caption = (
        f"Development macro-F1 in percent on {corpus} after each epoch, over the training loss. seqaln's loss includes "
        f"generation. Always answering the commonest class scores {percent(_one_class_score(runs[0], corpus))}."
    )
    return Table(caption, ["epoch", *map(str, range(1, epochs + 1))], rows, name=f"learning-{corpus}")


def _one_class_score(record: Record, corpus: str) -> float | None:
    if not (dev := record.evaluation(corpus, "dev")):
        return None
    confusion = dev.confusions.sum(0)
    gold, constant = confusion.sum(1), 0 * confusion
    constant[:, gold.argmax()] = gold
    return float(scores_from_confusion(constant, dev.classes)["macro_f1"])
