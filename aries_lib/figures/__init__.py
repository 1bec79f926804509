"""Tables and plots, from result records alone."""

from aries_lib.figures.graphs import argument_graph
from aries_lib.figures.plots import plot_curve, plot_evaluations, plot_outcomes
from aries_lib.figures.scores import evaluation_table, results_table, trial_table

__all__ = [
    "argument_graph",
    "evaluation_table",
    "plot_curve",
    "plot_evaluations",
    "plot_outcomes",
    "results_table",
    "trial_table",
]
