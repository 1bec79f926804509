"""The papers' own figures. They are their authors', and are labelled so wherever they are shown."""

from pathlib import Path

import pandas as pd

_FOLDER = Path(__file__).with_name("paper_tables")
_CROSS_DATASET_TABLES = {"seqcls": 4, "tokcls": 5}


def paper_table(number: int) -> pd.DataFrame:
    return pd.read_csv(_FOLDER / f"aries-table-{number}.csv", comment="#")


def joshi_scores(metric: str, task: str) -> dict[str, float]:
    """A row of Joshi et al.'s Table 1, by corpus."""
    table = pd.read_csv(_FOLDER / "joshi-table-1.csv", comment="#", index_col=["metric", "task"])
    return {str(corpus): score for corpus, score in table.to_dict("index")[metric, task].items()}


def paper_scores(task: str, architecture: str, setting: str) -> tuple[str, dict[str, float]]:
    """The paper's model, and its macro-F1 from 0 to 1 by corpus. `setting` is ID or CD."""
    row = paper_table(2).set_index(["task", "architecture", "setting"]).to_dict("index")[task, architecture, setting]
    return row.pop("model"), {str(corpus): score / 100 for corpus, score in row.items() if pd.notna(score)}


def paper_matrix(task: str, architecture: str, corpora: list[str]) -> pd.DataFrame | None:
    """Macro-F1 by training and test corpus: Table 4 or 5, with Table 2 on the diagonal. None for seqaln."""
    if task not in _CROSS_DATASET_TABLES:
        return None
    table = paper_table(_CROSS_DATASET_TABLES[task])
    matrix = table[table["architecture"] == architecture].set_index("train").reindex(index=corpora, columns=corpora)
    for corpus, score in paper_scores(task, architecture, "ID")[1].items():
        matrix.loc[corpus, corpus] = score
    return matrix
