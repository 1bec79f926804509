"""What the labs' notebooks import. The students' folder has the same names in `labkit`, with its own data."""

from aries_lib.labs.corpora import assignment_pairs, lab_corpora, lab_pairs, lab_passages
from aries_lib.labs.kit import NotYet, check, draw_graphs, f1_of, fine_tuning_notebook, fit_baseline, work_folder

__all__ = [
    "NotYet",
    "assignment_pairs",
    "check",
    "draw_graphs",
    "f1_of",
    "fine_tuning_notebook",
    "fit_baseline",
    "lab_corpora",
    "lab_pairs",
    "lab_passages",
    "work_folder",
]
