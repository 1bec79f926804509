"""From the strict benchmark to ARIES's figures."""

import numpy as np

from aries_lib.metrics import Evaluation
from aries_lib.metrics.relations import scores_from_confusion
from aries_lib.names import short_name
from aries_lib.relations.runs import Record
from book._code.markup import NOT_APPLICABLE, Table, TableCell, TableRow, percent
from book._code.not_run import required, unless_not_run

_SUBSET_NAMES = {"test": "test split", "matched": "distance-matched set", "dev": "development pairs"}
_FULL_SIZE_PROFILES = ("paper", "paper-check")


@unless_not_run
def learning_table(records: list[Record], corpus: str) -> Table:
    """How the runs at the paper's size learnt, beside the checks that change their settings."""
    runs = [
        record
        for record in records
        if record.parameters.profile in _FULL_SIZE_PROFILES and record.parameters.train == corpus and record.curve
    ]
    required(runs, f"the paper profile, on {corpus}")
    epochs = max(len(record.curve) for record in runs)
    rows: list[TableRow] = []
    for record in sorted(runs, key=lambda run: (run.parameters.model, run.parameters.task, run.parameters.label)):
        run = record.parameters
        note = f"{run.task}, {run.variant or 'paper profile'}, rate {run.settings.learning_rate:g}, seed {run.seed}"
        cells = [TableCell(percent(point["dev_macro_f1"]), f"{point['train_loss']:.2f}") for point in record.curve]
        rows.append([TableCell(short_name(run.model), note), *cells, *[NOT_APPLICABLE] * (epochs - len(cells))])
    development = required(runs[0].evaluation(corpus, "dev"), f"the development pairs of {corpus}")
    caption = (
        f"Development macro-F1 in percent on {corpus} after each epoch, over the training loss. seqaln's loss includes "
        f"generation. Always answering the commonest class scores {percent(_one_class_score(development))}."
    )
    return Table(caption, ["epoch", *map(str, range(1, epochs + 1))], rows, name=f"learning-{corpus}")


def _one_class_score(evaluation: Evaluation) -> float:
    confusion = evaluation.confusions.sum(0)  # (gold label, predicted label)
    gold_counts = confusion.sum(1)
    constant_answers = np.zeros_like(confusion)
    constant_answers[:, gold_counts.argmax()] = gold_counts
    return float(scores_from_confusion(constant_answers, evaluation.classes)["macro_f1"])
