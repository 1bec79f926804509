"""A comparison as text for the terminal, as rows for a CSV file, and as a LaTeX table."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from aries_lib.comparing.comparison import CROSS_DATASET, KINDS_OF_TEST, MATCHED, MEAN, Score, SystemComparison
from aries_lib.io.latex import LatexCell, LatexRow, latex_table
from aries_lib.metrics.intervals import Estimate
from aries_lib.metrics.significance import LEVEL
from aries_lib.names import distinct_names, metric_name

CSV_HEADER = (
    *("test", "system", "sees", "trained_on", "corpus", "metric", "collapsed", "score", "low", "high"),
    *("first_system", "lead", "lead_low", "lead_high", "p_value", "corrected_p_value"),
)
_TITLES = {MATCHED: "Distance-matched pairs", CROSS_DATASET: "Cross-dataset: trained on each other corpus in turn"}
_WIDTH = 100


def csv_rows(comparison: SystemComparison) -> Iterator[list[object]]:
    for score in comparison.scores:
        system = score.system
        corpus = score.corpus or f"mean of {' '.join(comparison.averaged[score.kind])}"
        row: list[object] = [score.kind, system.name, system.sees, system.trained_on, corpus, comparison.metric]
        row += [score.is_collapsed, *_rounded(score.estimate)]
        if score.lead:
            row += [comparison.systems[0].name, *_rounded(score.lead), score.lead.p_value, score.corrected_p]
        yield row + [""] * (len(CSV_HEADER) - len(row))


def _rounded(estimate: Estimate) -> list[float]:
    return [round(value, 6) for value in (estimate.value, estimate.low, estimate.high)]


def as_text(comparison: SystemComparison) -> str:
    """A block for each kind of test, with a line for each corpus and system, so that it fits any terminal."""
    names = distinct_names(comparison.corpora) | {MEAN: "mean"}
    lines = [f"{system.name}: sees {system.sees}; trained on: {system.trained_on}" for system in comparison.systems]
    for kind in _kinds(comparison):
        rows = [["", "", metric_name(comparison.metric), "the first's lead", "corrected p"]]
        for corpus, name in names.items():
            scores = [score for score in comparison.scores if (score.kind, score.corpus) == (kind, corpus)]
            for place, score in enumerate(scores):
                shown = f"{_figure(score)} ({_span(score.estimate)})"
                rows.append(["" if place else name, score.system.name, shown, *_test_in_words(score)])
        lines += ["", _title(comparison, kind), *aligned(rows)]
    notes = [*_explanation(comparison), *comparison.notes]
    return "\n".join([*lines, "", *(textwrap.fill(note, _WIDTH) for note in notes)])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _test_in_words(score: Score) -> list[str]:
    if not score.lead or score.corrected_p is None:
        return ["", ""]
    lead = score.lead
    p_value = "< 0.001" if score.corrected_p < 0.001 else f"{score.corrected_p:.3f}"
    shown = f"{100 * lead.value:+z.1f} ({100 * lead.low:+z.1f} to {100 * lead.high:+z.1f})"
    return [shown, f"{p_value} †" if score.is_significant else p_value]


def as_latex(comparison: SystemComparison) -> str:
    names = distinct_names(comparison.corpora) | ({MEAN: "mean"} if any(comparison.averaged.values()) else {})
    rows: list[LatexRow | str] = []
    for kind in _kinds(comparison):
        rows.append(_title(comparison, kind))
        by_system = [(system, scores) for system in comparison.systems if (scores := comparison.of(kind, system))]
        cell = _latex_cells([score for _, scores in by_system for score in scores.values()])
        for system, scores in by_system:
            cells = [cell(scores[corpus]) if corpus in scores else LatexCell("–") for corpus in names]
            rows.append([LatexCell(system.name, f"sees {system.sees}"), *cells])
    caption = " ".join([*_explanation(comparison), "Bold marks the highest score."])
    return latex_table(["", *names.values()], rows, caption, label="tab:comparison")


def _latex_cells(scores: Sequence[Score]) -> Callable[[Score], LatexCell]:
    def cell(score: Score) -> LatexCell:
        column = [other.estimate.value for other in scores if other.corpus == score.corpus]
        is_best = len(column) > 1 and score.estimate.value == max(column)
        return LatexCell(_figure(score) + "†" * score.is_significant, _span(score.estimate), bold=is_best)

    return cell


def _kinds(comparison: SystemComparison) -> list[str]:
    return [kind for kind in KINDS_OF_TEST if any(score.kind == kind for score in comparison.scores)]


def _title(comparison: SystemComparison, kind: str) -> str:
    title = _TITLES.get(kind, "In-dataset")
    averaged = comparison.averaged[kind]
    shown = {score.corpus for score in comparison.scores if score.kind == kind}
    left_out = [name for corpus, name in distinct_names(comparison.corpora).items() if corpus in shown - set(averaged)]
    return f"{title} (the mean leaves out {', '.join(left_out)})" if averaged and left_out else title


def _figure(score: Score) -> str:
    return f"{100 * score.estimate.value:.1f}" + "*" * score.is_collapsed


def _span(estimate: Estimate) -> str:
    return f"{100 * estimate.low:.1f}–{100 * estimate.high:.1f}"


def _explanation(comparison: SystemComparison) -> list[str]:
    sentences = [
        f"Scores are {metric_name(comparison.metric)} in percent, with 95% intervals from resampling documents."
    ]
    if comparison.tests:
        sentences.append(
            f"† Differs from {comparison.systems[0].name} at the {LEVEL:.0%} level, by a paired jackknife test over "
            f"documents, with Holm's correction for {comparison.tests} test{'s' * (comparison.tests > 1)}."
        )
    if any(score.is_collapsed for score in comparison.scores):
        sentences.append("* Related against neutral only.")
    return sentences
