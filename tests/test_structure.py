"""The shape of the library: which way imports point, and what a new experiment has to touch."""

import ast
import csv
import os
import re
import shutil

import nbformat
import pytest
from helpers import PROJECT, aries, write
from sklearn.metrics import f1_score

from aries_lib.relations import load_pairs

LIBRARY = PROJECT / "aries_lib"
STUDY_PACKAGES = ["relations", "components", "audit", "transfer", "structures", "prompting"]
# A part may import only those that stand before it.
LAYERS = [
    *["errors", "labels", "names", "draws", "validation"],
    *["io", "corpora", "metrics", "pretrained", "experiment"],
    *STUDY_PACKAGES,
    *["studies", "study", "benchmark", "figures", "comparing", "mining", "labs", "commands", "cli"],
]


def imported_modules(source):
    """Wherever the import stands, inside a function too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def library_imports(path):
    modules = [name.split(".") for name in imported_modules(path.read_text("utf-8"))]
    return {parts[1] for parts in modules if parts[0] == "aries_lib" and parts[1] != "__version__"}


@pytest.mark.parametrize("path", [*LIBRARY.glob("[a-z]*.py"), *LIBRARY.glob("[a-z]*/")], ids=lambda path: path.name)
def test_imports_point_one_way(path):
    allowed = set(LAYERS[: LAYERS.index(path.stem) + 1])
    for module in [path] if path.is_file() else path.rglob("*.py"):
        assert library_imports(module) <= allowed, module
        assert not any(name.startswith("book.") for name in imported_modules(module.read_text("utf-8"))), module


def test_the_runner_knows_no_study_by_name():
    # These two hold public names that belong to one study.
    for module in set((LIBRARY / "study").glob("*.py")) - {
        LIBRARY / "study/__init__.py",
        LIBRARY / "study/external.py",
    }:
        assert library_imports(module).isdisjoint(STUDY_PACKAGES), module
        texts = {
            node.value for node in ast.walk(ast.parse(module.read_text("utf-8"))) if isinstance(node, ast.Constant)
        }
        assert texts.isdisjoint(STUDY_PACKAGES), module


def test_the_manuals_recipe_adds_an_experiment_without_a_change_to_the_runner(tmp_path, runs):
    recipe = (PROJECT / "book/reference/extending.md").read_text("utf-8").split("## An experiment")[1]
    module, registry_lines, parameters_cell, other_cells = re.findall(r"```python\n(.*?)```", recipe, re.DOTALL)[:4]
    import_line, entry_line = (line for line in registry_lines.splitlines() if "OverlapStudy" in line)

    clone = tmp_path / "clone"
    shutil.copytree(LIBRARY, clone / "aries_lib")
    shutil.copy(PROJECT / "_config.yml", clone)
    write(clone / "notebooks/seqcls.ipynb", "")
    write(clone / "aries_lib/overlap.py", module)
    registry = (LIBRARY / "studies.py").read_text("utf-8")
    registry = registry.replace("\nSTUDIES", f"{import_line}\nSTUDIES", 1).replace("\n}\n", f"\n{entry_line}\n}}\n", 1)
    write(clone / "aries_lib/studies.py", registry)
    cells = [nbformat.v4.new_code_cell(parameters_cell, metadata={"tags": ["parameters"]})]
    cells.append(nbformat.v4.new_code_cell(other_cells))
    metadata = nbformat.read(PROJECT / "notebooks/baseline.ipynb", 4).metadata
    write(clone / "notebooks/overlap.ipynb", nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata=metadata)))
    write(clone / "overlap.yml", re.search(r"```yaml\n(.*?)```", recipe, re.DOTALL)[1])

    commands = re.search(r"```sh\n(.*?)```", recipe, re.DOTALL)[1].replace("--results runs", f"--results {runs}")
    environment = {**os.environ, "PYTHONPATH": str(clone)}
    ran, listed = (aries(*line.split()[1:], cwd=clone, env=environment) for line in commands.splitlines())
    assert ran.returncode == 0, ran.stdout + ran.stderr

    test = load_pairs("sample-town").part("test")
    shared = [len(set(row.premise.lower().split()) & set(row.conclusion.lower().split())) for row in test.itertuples()]
    expected = f1_score(test["label"], ["inference" if count >= 1 else "neutral" for count in shared], average="macro")
    assert f"test macro-F1 {expected:.3f}" in ran.stdout
    (row,) = (row for row in csv.DictReader(listed.stdout.splitlines()) if row["metric"] == "macro_f1")
    assert (row["study"], float(row["value"])) == ("overlap", pytest.approx(expected, abs=1e-6))
