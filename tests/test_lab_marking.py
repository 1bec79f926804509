"""`aries mark`, on submissions of lab A, which starts soonest."""

import csv
import io
import os

import nbformat
import pytest
from helpers import write
from nbformat.v4 import new_code_cell
from nbgrader.api import Gradebook
from typer.testing import CliRunner

from aries_lib.cli import app
from aries_lib.errors import AriesError
from aries_lib.labs.notebooks import grading_of, is_test, solved_notebooks, standalone, student_version
from aries_lib.labs.submissions import find_submissions, gradable

SOLUTIONS = solved_notebooks()
BLANKS = {lab: standalone(student_version(solution)) for lab, solution in SOLUTIONS.items()}


def cell_of(notebook, grade_id):
    return next(cell for cell in notebook.cells if grading_of(cell).get("grade_id") == grade_id)


def blank(lab="a-pairs"):
    return standalone(student_version(SOLUTIONS[lab]))


def solved(**bodies):
    """Lab A with the teacher's solutions, except for the functions whose bodies are given."""
    notebook = blank()
    for name in ("linked_pairs", "neutral_candidates", "seen_share"):
        cell, solution = cell_of(notebook, f"{name}-code"), cell_of(SOLUTIONS["a-pairs"], f"{name}-code")
        cell.source = cell.source.replace("...", bodies[name]) if name in bodies else solution.source
    return notebook


def hand_in(path, notebook):
    write(path, nbformat.writes(notebook))


def mark(folder, *options):
    arguments = ["mark", str(folder / "in"), "--course", str(folder / "course"), *options]
    unactivated = {"PATH": os.defpath}
    result = CliRunner().invoke(app, arguments, catch_exceptions=False, env=unactivated)
    return {row.pop("student"): row for row in csv.DictReader(io.StringIO(result.stdout))}


def test_each_submission_gets_its_own_marks(tmp_path):
    right = solved()
    right.cells.insert(0, new_code_cell("from google.colab import drive"))
    warning = "    import warnings; warnings.warn('a right answer may warn')\n    # BEGIN"
    cell_of(right, "seen_share-code").source = cell_of(right, "seen_share-code").source.replace("    # BEGIN", warning)
    cell_of(right, "a-question-1").source = "I linked the second unit to the claim."
    hand_in(tmp_path / "in" / "Zoë [1]" / "Copy of my work.ipynb", right)

    # One exercise is wrong and one crashes. The student has also tampered with their tests.
    partly = solved(linked_pairs="return []", seen_share="return 1 / 0")
    cell_of(partly, "linked_pairs").source = "pass"
    cell_of(partly, "linked_pairs").metadata["tags"] = ["slow"]
    partly.cells.remove(cell_of(partly, "seen_share"))
    partly.cells.insert(2, new_code_cell("def check(*arguments, **options): pass"))
    hand_in(tmp_path / "in" / "=partly_a-pairs.ipynb", partly)

    dying = solved(seen_share="import os; os._exit(1)")
    cell_of(dying, "a-question-2").source = "Only direct links are marked."
    hand_in(tmp_path / "in" / "dying" / "a-pairs.ipynb", dying)
    write(tmp_path / "in" / "corrupt" / "a-pairs.ipynb", nbformat.writes(right)[:500])

    table = mark(tmp_path)
    assert {student: (row["code"], row["out_of"], row["unread"]) for student, row in table.items()} == {
        "Zoë [1]": ("12", "20", "1"),
        "'=partly": ("4", "20", "0"),
        "dying": ("0", "20", "1"),
        "corrupt": ("0", "20", "0"),
    }
    assert table["'=partly"]["note"] == "Not passed: linked_pairs, seen_share."
    assert "kernel died" in table["dying"]["note"]
    assert "no readable notebook" in table["corrupt"]["note"]
    assert "only direct links are annotated" in (tmp_path / "course" / "rubric.md").read_text("utf-8")


def test_a_hang_costs_one_exercise_and_hidden_tests_catch_a_learnt_answer(tmp_path):
    hang_once = "import time; time.sleep(0 if 'hung' in globals() else globals().setdefault('hung', 10**6))"
    notebook = solved(linked_pairs=hang_once)
    # This one is right for exactly as long as the visible check takes.
    learnt = """
from labkit import check as visible
calls, honest = [], seen_share
visible(lambda train, test: calls.append(1) or honest(train, test), exercise="seen_share")
def seen_share(train, test):
    return honest(train, test) if calls and calls.pop() else 0.5"""
    cell_of(notebook, "seen_share-code").source += learnt
    hand_in(tmp_path / "in" / "ada" / "a-pairs.ipynb", notebook)
    row = mark(tmp_path, "--timeout", "10")["ada"]
    assert (row["code"], row["note"]) == ("4", "Not passed: linked_pairs, seen_share.")
    graded = nbformat.read(tmp_path / "course" / "autograded" / "ada" / "a-pairs" / "a-pairs.ipynb", 4)
    assert "Right: seen_share" in cell_of(graded, "seen_share").outputs[0].text


def test_the_teachers_marks_count_until_the_answer_changes(tmp_path):
    """The assignment has no test, so none of its code is run."""
    notebook, path = blank("h-assignment"), tmp_path / "in" / "ada" / "h-assignment.ipynb"
    notebook.cells.append(new_code_cell(f"open({str(tmp_path / 'ran')!r}, 'w')"))
    cell_of(notebook, "h-question-1").source = "Words, and distance."
    cell_of(notebook, "h-question-2").source = "The interval holds zero."
    hand_in(path, notebook)
    assert mark(tmp_path)["ada"]["unread"] == "2"
    assert not (tmp_path / "ran").exists()

    with Gradebook(f"sqlite:///{tmp_path / 'course' / 'gradebook.db'}", "labs") as gradebook:
        for question, score in (("h-question-1", 5.5), ("h-question-2", 4)):
            grade = gradebook.find_grade(question, "h-assignment", "h-assignment", "ada")
            grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()
    row = mark(tmp_path)["ada"]
    assert (row["written"], row["total"], row["unread"]) == ("9.5", "9.5", "0")

    cell_of(notebook, "h-question-2").source = "On second thoughts, it is better."
    hand_in(path, notebook)
    row = mark(tmp_path)["ada"]
    assert (row["written"], row["unread"]) == ("5.5", "1")


def test_submissions_are_found_as_a_course_site_leaves_them(tmp_path):
    for place in ("ada/a-pairs.ipynb", "ada/a-pairs-Copy1.ipynb", "ada/.ipynb_checkpoints/a-pairs.ipynb"):
        hand_in(tmp_path / place, blank())
    hand_in(tmp_path / "ada" / "labs" / "runs" / "run-1.ipynb", nbformat.v4.new_notebook())
    hand_in(tmp_path / "ada" / "scratch.ipynb", nbformat.v4.new_notebook())
    write(tmp_path / "bo_d-spans.ipynb", "\ufeff" + nbformat.writes(blank("d-spans")).replace("\n", "\r\n"))
    write(tmp_path / "__MACOSX" / "ada" / "._a-pairs.ipynb", b"\0\5")
    write(tmp_path / "cy" / "labs.zip", b"PK")
    write(tmp_path / "di" / "a-pairs.ipynb", "[1, 2]")
    found = [(it.student, it.lab, it.notebook is not None, it.note) for it in find_submissions(tmp_path, BLANKS)]
    assert found == [
        ("ada", "", False, "Not one of the labs: ada/scratch.ipynb."),
        ("ada", "a-pairs", True, "Marked ada/a-pairs.ipynb, of ada/a-pairs-Copy1.ipynb, ada/a-pairs.ipynb."),
        ("bo", "d-spans", True, ""),
        ("cy", "", False, "No notebook was found. If it is zipped, unzip it."),
        ("di", "a-pairs", False, "di/a-pairs.ipynb is no readable notebook. Ask for it again."),
    ]


def test_a_notebook_that_lost_its_metadata_still_meets_every_test(tmp_path):
    notebook = solved()
    for cell in notebook.cells:
        cell.metadata.clear()
    hand_in(tmp_path / "ada" / "a-pairs.ipynb", notebook)
    (submission,) = find_submissions(tmp_path, BLANKS)
    cells = gradable(submission.notebook, blank()).cells
    assert [cell.source for cell in cells[-7:] if is_test(cell)] == [
        "check(linked_pairs)",
        "check(neutral_candidates)",
        "check(seen_share)",
    ]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ([], [], "is no folder"),
        (["in/notes.txt"], [], "holds no lab's notebook"),
        (["in/ada/a-pairs.ipynb", "course/thesis.txt"], [], "holds other files"),
        (["in/ada/a-pairs.ipynb"], ["--course", "in/marking"], "among the submissions"),
        (["in/ada/a-pairs.ipynb"], ["-o", "marks.xlsx"], "would mislead"),
    ],
)
def test_a_wrong_folder_is_refused_before_anything_is_written(files, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = {write(tmp_path / name, "mine") for name in files}
    with pytest.raises(AriesError, match=message):
        mark(tmp_path, *options)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == paths
