"""What the labs' notebooks import. The students' folder has the same names in `labkit`, with its own data."""

from aries_lib.labs.corpora import assignment_pairs, lab_corpora, lab_pairs, lab_passages
from aries_lib.labs.kit import FINE_TUNING_NOTEBOOK, NotYet, check, draw_graphs, f1_of, fit_baseline, work_folder

__all__ = [
    "FINE_TUNING_NOTEBOOK",
    "NotYet",
    "assignment_pairs",
    "check",
    "draw_graphs",
    "f1_of",
    "fit_baseline",
    "lab_corpora",
    "lab_pairs",
    "lab_passages",
    "work_folder",
]
