"""Finding each student's notebooks in a folder, and making them fit for nbgrader."""

import copy
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from aries_lib.errors import AriesError
from aries_lib.labs.notebooks import SLOW, grading_of, is_test, is_written_answer

_MISSING_ANSWER = "*The submission lacks this cell. Look for the answer elsewhere in the notebook.*"


@dataclass(frozen=True)
class Submission:
    """`lab` is empty if no lab was recognised. `notebook` is None if there is nothing to mark, and `note` says why."""

    student: str
    lab: str
    notebook: Any
    note: str = ""


def find_submissions(folder: Path, labs: Mapping[str, Any]) -> list[Submission]:
    """A student is a subfolder, or else a file's name less the lab's. `labs` holds the students' notebooks."""
    if not folder.is_dir():
        raise AriesError(f"{folder} is no folder. Give the folder that holds the students' notebooks, unzipped.")
    found: dict[tuple[str, str], list[tuple[Path, Any]]] = defaultdict(list)
    for path in sorted(folder.rglob("*.ipynb")):
        place = path.relative_to(folder)
        if not any(map(_is_clutter, place.parts)) and not {"labkit", "runs"} & set(place.parts[1:]):
            notebook = _read(path)
            lab = _lab_of(path, notebook, labs)
            student = place.parts[0] if len(place.parts) > 1 else path.stem.replace(lab, "").strip(" _-") or path.stem
            found[student, lab].append((place, notebook))
    if not any(lab for _, lab in found):
        raise AriesError(f"{folder} holds no lab's notebook. Put each student's notebooks in a subfolder, unzipped.")

    submissions = [_chosen(student, lab, files) for (student, lab), files in found.items()]
    students = {student for student, _ in found}
    for path in folder.iterdir():
        if path.suffix != ".ipynb" and path.name not in students and not _is_clutter(path.name):
            submissions.append(Submission(path.name, "", None, "No notebook was found. If it is zipped, unzip it."))
    return sorted(submissions, key=lambda submission: (submission.student, submission.lab))


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _read(path: Path) -> Any:
    """A notebook with only what marking needs of each cell, or None if the file holds none."""
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
        cells = []
        for cell in notebook.cells:
            if cell.cell_type in ("code", "markdown"):
                new_cell = new_code_cell if cell.cell_type == "code" else new_markdown_cell
                tags = [SLOW] if SLOW in cell.metadata.get("tags", ()) else []
                cells.append(new_cell(cell.source, metadata={"tags": tags, "nbgrader": grading_of(cell)}))
    except (OSError, ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError):
        return None
    return nbformat.v4.new_notebook(cells=cells)


def _lab_of(path: Path, notebook: Any, labs: Mapping[str, Any]) -> str:
    """By the ids of its marked cells, since files get renamed, or else by its name."""
    for lab, blank in labs.items():
        if notebook is not None and _grade_ids(notebook) & _grade_ids(blank):
            return lab
    return next((lab for lab in labs if lab in path.stem), "")


def _grade_ids(notebook: Any) -> set[str]:
    return {str(grading_of(cell).get("grade_id")) for cell in notebook.cells if grading_of(cell)}


def _chosen(student: str, lab: str, files: list[tuple[Path, Any]]) -> Submission:
    """Of several notebooks for one lab, the one that has the lab's name, or else the first."""
    names = ", ".join(place.as_posix() for place, _ in files)
    if not lab:
        return Submission(student, lab, None, f"Not one of the labs: {names}.")
    place, notebook = min(files, key=lambda file: file[0].stem != lab)
    if notebook is None:
        return Submission(student, lab, None, f"{place.as_posix()} is no readable notebook. Ask for it again.")
    return Submission(student, lab, notebook, f"Marked {place.as_posix()}, of {names}." if len(files) > 1 else "")


def gradable(submitted: Any, blank: Any) -> Any:
    """The student's cells, with each marked cell of the `blank` notebook once, whatever the student did to it."""
    marked = {grading_of(cell)["grade_id"]: cell for cell in blank.cells if is_test(cell) or is_written_answer(cell)}
    # The student's own first cell may fail before its imports, say on a line that only Colab can run.
    cells = [next(cell for cell in blank.cells if cell.cell_type == "code")]
    for cell in copy.deepcopy(submitted.cells):
        original = marked.pop(str(cell.metadata.pop("nbgrader").get("grade_id")), None)
        if original is None:
            cells.append(cell)
        else:
            cells.append(original if is_test(original) else _answered(original, cell.source))
    cells += [original if is_test(original) else _answered(original, _MISSING_ANSWER) for original in marked.values()]

    notebook = nbformat.v4.new_notebook(metadata=blank.metadata)
    notebook.cells = copy.deepcopy(cells)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def _answered(original: Any, answer: str) -> Any:
    return new_markdown_cell(answer, metadata=original.metadata)
