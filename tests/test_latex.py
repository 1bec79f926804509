"""The LaTeX tables, as pdfLaTeX sets them."""

import shutil
import subprocess

import pytest

from aries_lib.io.latex import LatexCell, latex_table

DOCUMENT = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{table}\end{document}"


def compile_table(table, folder):
    """The log and the text of the page. Whatever does not fit it is a warning in the log."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not installed")
    (folder / "table.tex").write_text(table, "utf-8")
    (folder / "paper.tex").write_text(DOCUMENT)
    made = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, input=b"")
    log = made.stdout.decode(errors="replace")
    assert made.returncode == 0, log
    assert "Overfull" not in log
    assert "Float too large" not in log
    return subprocess.check_output(["pdftotext", "-raw", "paper.pdf", "-"], cwd=folder, text=True)


@pytest.mark.parametrize("prose", [False, True])
def test_any_text_stays_text(tmp_path, prose):
    latin = [chr(code) for code in range(0x20, 0x180)]
    rows = [[" ".join(latin[start : start + 16]), "[1]"] for start in range(0, len(latin), 16)]
    rows += [["(a) R&D 100%", LatexCell(r"\input{secret}", "−1–2†", bold=True)], "[heading]", ["*模型", "a\n\nb"]]
    page = compile_table(latex_table(["(x)", "y"], rows, "50% of #1", prose=prose, label="tab:x"), tmp_path)
    for text in ("R&D 100%", r"\input{secret}", "[U+6A21]", "50% of #1", "a b", "(x)"):
        assert text in page


def test_a_table_that_is_too_wide_and_too_long_is_shrunk_to_its_page(tmp_path):
    rows = [[f"system {row}", *[LatexCell("55.5", "50.0–60.0")] * 20] for row in range(90)]
    assert "system 89" in compile_table(latex_table(["", *["corpus"] * 20], rows, "Scores."), tmp_path)
