"""From the benchmark's score to ARIES's, one change at a time."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from aries_lib.comparing.systems import SystemKey
from aries_lib.figures.theme import MUTED
from aries_lib.metrics.intervals import Estimate
from aries_lib.relations.data import OTHER_DOCUMENTS, RECONSTRUCTED_FROM_OTHER_DOCUMENTS, SAME_DOCUMENT
from book._code.board import Measurement, joined, with_positions
from book._code.dot_plots import forest_plot, mark_papers_figure
from book._code.markup import (
    InlineText,
    InlineValues,
    QuotedRow,
    RowGroup,
    Table,
    TableCell,
    TableLine,
    estimate_cell,
    in_words,
    percent,
)
from book._code.not_run import NOT_RUN, required, unless_not_run
from book._code.papers import ARIES_CORPORA, COLLAPSED_CORPUS, aries_encoder_mean, later_scores
from book._code.plots import Plot
from book._code.relations import ENCODER, LARGE_ENCODER, best_at_the_end
from book._code.results import relations_board
from book._code.verdicts import Outcome, Verdict, comparison, seed_spread, signed

AVERAGED_CORPORA = with_positions(ARIES_CORPORA)
# The paper's cdcp has conflicts, and ours has none.
WITH_THE_PAPERS_LABELS = [corpus for corpus in AVERAGED_CORPORA if corpus != "cdcp"]
_UNDER_THE_CAP = "mtc"
_ANSWERS = {
    Outcome.BEHIND: "No",
    Outcome.NOISE: "Yes, in the mean and within noise",
    Outcome.WITHIN_SEEDS: "Yes, in the mean and within noise",
    Outcome.AHEAD: "Yes, and our mean is higher",
    Outcome.ONE_SEED: "One seed cannot tell",
}


class Step(NamedTuple):
    """A model under one protocol, on each of ARIES's corpora. `protocol` is a phrase for a sentence."""

    name: str
    by_corpus: dict[str, Measurement]
    protocol: str = ""

    @property
    def overall(self) -> Measurement:
        return self.on(AVERAGED_CORPORA)

    @property
    def corpora_run(self) -> list[str]:
        return [corpus for corpus in AVERAGED_CORPORA if self.by_corpus[corpus].is_whole]

    @property
    def corpora_with_conflict(self) -> list[str]:
        return [corpus for corpus in self.corpora_run if "conflict" in self.by_corpus[corpus].evaluations[0].labels]

    @property
    def failed_corpora(self) -> list[str]:
        return [corpus for corpus in AVERAGED_CORPORA if self.by_corpus[corpus].has_failed_run]

    def on(self, corpora: Sequence[str]) -> Measurement:
        return joined(self.by_corpus[corpus] for corpus in corpora)


class Steps(NamedTuple):
    """Each keeps the changes before it."""

    benchmark: Step
    by_pair: Step
    elsewhere: Step
    all_pairs: Step
    large_model: Step
    prose: Step

    @property
    def last_attempt(self) -> Step:
        """The last step with the paper's model that was run on every corpus. No score decides it."""
        attempts = [step for step in (self.large_model, self.prose) if step.overall.is_whole]
        return required(attempts, f"{LARGE_ENCODER}, on every corpus")[-1]


def _measured(label: str, corpora: Sequence[str], system: SystemKey = ENCODER) -> dict[str, Measurement]:
    board = relations_board(label)
    return {corpus: board.measure(system, corpus) for corpus in corpora}


def steps_to_the_paper() -> Steps:
    """A corpus that a change does not touch keeps its run from the step before."""
    capped = [corpus for corpus in ARIES_CORPORA if corpus != _UNDER_THE_CAP]
    by_pair = _measured("steps+pair-split", ARIES_CORPORA)
    elsewhere = by_pair | _measured("steps+other-documents", RECONSTRUCTED_FROM_OTHER_DOCUMENTS)
    return Steps(
        Step("the benchmark", _measured("cpu", ARIES_CORPORA)),
        Step("1. split by pair", by_pair),
        Step("2. neutral pairs from other documents", elsewhere),
        Step("3. all training pairs", elsewhere | _measured("steps+all-pairs", capped)),
        Step(
            f"4. {LARGE_ENCODER.name}",
            _measured("reconstructed", ARIES_CORPORA, LARGE_ENCODER),
            "under the reconstructed protocol (step 4)",
        ),
        Step(
            "5. step 2 in all seven, and prose",
            _measured("reconstructed+other-documents", ARIES_CORPORA, LARGE_ENCODER),
            "reading prose, under the split by pair and with all neutral pairs from other documents (step 5)",
        ),
    )


def _how_much_was_run(step: Step) -> str:
    count = len(step.corpora_run)
    return f"run on {count} of {len(AVERAGED_CORPORA)} corpora" if count else NOT_RUN


@unless_not_run
def steps_plot(steps: Steps) -> Plot:
    whole = required([step for step in steps if step.overall.is_whole], f"{ENCODER}, on every corpus")
    ours, theirs = whole[-1].overall.mean(), aries_encoder_mean(AVERAGED_CORPORA)
    estimates = [step.overall.estimate() if step.overall.is_whole else None for step in steps]
    figure, axes = forest_plot([step.name for step in steps], {"ours": estimates}, "mean macro-F1 (%)")
    for row, step in enumerate(steps):
        if not step.overall.is_whole:
            axes.text(100 * ours, row, _how_much_was_run(step), color=MUTED, ha="center", va="center")
    mark_papers_figure(axes, "ARIES", theirs)

    scores = "; ".join(
        f"{step.name} {percent(estimate.value) if estimate else _how_much_was_run(step)}"
        for step, estimate in zip(steps, estimates, strict=True)
    )
    caption = (
        "From our score towards ARIES's. Each step keeps those above it. Means without amp, with 95% intervals. "
        "The dashed line is ARIES's figure, from its Table 2 for RoBERTa-large. The text's differences are taken "
        "before rounding."
    )
    return Plot(figure, f"Dot plot of the steps towards ARIES's {percent(theirs)}: {scores}.", caption)


def aries_encoder_row(corpora: Sequence[str], *more_cells: str) -> QuotedRow:
    scores = [percent(aries_encoder_mean([corpus]), starred=corpus == COLLAPSED_CORPUS) for corpus in corpora]
    return QuotedRow([TableCell("RoBERTa-large", "ARIES's figures"), *scores, *more_cells])


def steps_table(steps: Steps) -> Table:
    rows: list[TableLine] = [
        [step.name, *map(estimate_cell, (*step.by_corpus.values(), step.overall))] for step in steps
    ]
    rows.append(aries_encoder_row(ARIES_CORPORA, percent(aries_encoder_mean(AVERAGED_CORPORA))))
    caption = (
        "Test macro-F1 in percent after each step, with 95% intervals. The first row is a mean over its seeds, and the "
        "others have one. Where a step changes nothing for a corpus, the cell above is repeated."
    )
    return Table(caption, ["", *ARIES_CORPORA, TableCell("mean", "no amp")], rows, name="steps-to-aries")


def step_effects(steps: Steps) -> list[object]:
    """For each step, its `comparison` with the one before."""
    return [comparison(after.overall, before.overall) for before, after in pairwise(steps)]


def last_step_in_parts(steps: Steps) -> list[object]:
    """Its `comparison` on the corpora whose pairs change, on those whose run before it failed, and on the others."""
    new_pairs = [corpus for corpus in AVERAGED_CORPORA if corpus not in RECONSTRUCTED_FROM_OTHER_DOCUMENTS]
    failed = [corpus for corpus in steps.large_model.failed_corpora if corpus not in new_pairs]
    others = [corpus for corpus in AVERAGED_CORPORA if corpus not in new_pairs + failed]
    return [comparison(steps.prose.on(part), steps.large_model.on(part)) for part in (new_pairs, failed, others)]


@unless_not_run
def steps_by_noise(steps: Steps) -> InlineText:
    """Every step's verdict in one phrase, such as "within noise in step 1, and beyond noise in steps 2 and 3"."""
    numbers = defaultdict(list)
    for number, (before, after) in enumerate(pairwise(steps), 1):
        if before.overall.is_whole and after.overall.is_whole:
            numbers[comparison(after.overall, before.overall).noise].append(str(number))
    phrases = [f"{noise} in step{'s' * (len(found) > 1)} {in_words(found)}" for noise, found in numbers.items()]
    return InlineText(", and ".join(required(phrases, "any step")))


@unless_not_run
def reproduction(steps: Steps, corpora: Sequence[str] = AVERAGED_CORPORA) -> InlineValues:
    """The `answer` to whether the last attempt's `score` is the `papers` figure, with its `protocol` and `points`."""
    last, theirs = steps.last_attempt, aries_encoder_mean(corpora)
    scores = last.on(corpora)
    ours = scores.estimate()
    verdict = Verdict(Estimate(ours.value - theirs, ours.low - theirs, ours.high - theirs), seed_spread([scores]))
    answer = _ANSWERS[verdict.outcome]
    return verdict.inline(answer=answer, protocol=last.protocol, score=percent(ours.value), papers=percent(theirs))


def gaps_to_the_paper(step: Step, metric: str = "macro_f1") -> dict[str, float]:
    """Our score minus the paper's figure, by corpus."""
    return {corpus: step.by_corpus[corpus].mean(metric) - aries_encoder_mean([corpus]) for corpus in AVERAGED_CORPORA}


def _range_of_gaps(step: Step, metric: str) -> str:
    gaps = gaps_to_the_paper(step, metric)
    lowest, *_, highest = sorted(gaps, key=gaps.__getitem__)
    return " to ".join(f"{signed(100 * gaps[corpus])} on {corpus}" for corpus in (lowest, highest))


@unless_not_run
def left_over(steps: Steps) -> InlineValues:
    """Where the last attempt is weak, and what it would score under the averages of the paper's code.

    The labels' scores are over the corpora that have all three. `failures` is a sentence.
    """
    last = steps.last_attempt
    with_conflict = last.on(last.corpora_with_conflict)
    by_label = {label: with_conflict.mean(f"f1_{label}") for label in with_conflict.evaluations[0].labels}
    failed = last.failed_corpora
    failures = (
        f"Its training failed on {in_words(failed)}, which lowers the mean." if failed else "None of its runs failed."
    )
    return InlineValues(
        gaps=_range_of_gaps(last, "macro_f1"),
        weakest=min(by_label, key=by_label.__getitem__),
        **{label: percent(score) for label, score in by_label.items()},
        failures=failures,
        best_at_the_end=best_at_the_end(last.overall.records),
        if_macro=percent(last.overall.mean("batch_macro_f1")),
        if_weighted=percent(last.overall.mean("batch_weighted_f1")),
        weighted_gaps=_range_of_gaps(last, "batch_weighted_f1"),
    )


@unless_not_run
def labels_table(steps: Steps) -> Table:
    """Where the large model gains on the small one, and where it loses."""
    corpora = required(steps.large_model.corpora_with_conflict, LARGE_ENCODER.name)
    shown = [step for step in (steps.all_pairs, steps.large_model, steps.prose) if step.corpora_run]
    rows: list[TableLine] = []
    for label in steps.large_model.by_corpus[corpora[0]].evaluations[0].labels:
        rows.append(RowGroup(label))
        for step in shown:
            cells = [*(step.by_corpus[corpus] for corpus in corpora), step.on(corpora)]
            rows.append([step.name, *(estimate_cell(cell, f"f1_{label}") for cell in cells)])
    caption = (
        "Test F1 of each label in percent under the split by pair, with 95% intervals and one seed, "
        "on the corpora that have all three labels."
    )
    return Table(caption, ["", *corpora, "mean"], rows, name="labels-by-model-size", metric="F1 in percent")


def neutral_sources_table() -> Table:
    """Our scores and those of ARIES's authors, by where the neutral pairs come from."""
    corpora = list(later_scores(SAME_DOCUMENT))

    def ours(label: str, system: SystemKey = ENCODER) -> TableLine:
        cells = _measured(label, corpora, system).values()
        return [TableCell(system.name, "our run"), *map(estimate_cell, (*cells, joined(cells)))]

    def theirs(neutrals: str) -> TableLine:
        scores = later_scores(neutrals).values()
        return QuotedRow([TableCell("RoBERTa", "Ruiz-Dolz et al."), *map(percent, (*scores, mean(scores)))])

    rows: list[TableLine] = [
        RowGroup("Neutral pairs from the same document"),
        ours("steps+pair-split"),
        theirs(SAME_DOCUMENT),
        RowGroup("Neutral pairs from other documents"),
        ours("steps+other-documents"),
        ours("reconstructed+other-documents", LARGE_ENCODER),
        theirs(OTHER_DOCUMENTS),
        RowGroup("Neutral pairs from a pool over the whole corpus"),
        aries_encoder_row(corpora, percent(aries_encoder_mean(corpora))),
    ]
    caption = (
        "Test macro-F1 in percent under the split by pair, with 95% intervals for our runs. "
        f"{ENCODER.name} trained on at most 3,000 pairs."
    )
    return Table(caption, ["", *corpora, TableCell("mean", "of these six")], rows, name="neutral-sources")
