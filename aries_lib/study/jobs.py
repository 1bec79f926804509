"""A profile's runs as jobs: which are done, which wait for a corpus, and how one is executed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aries_lib.errors import AriesError
from aries_lib.study.cost import core_seconds
from aries_lib.study.folders import byproducts_folder, project_folder
from aries_lib.study.grid import GridRun, expand, select
from aries_lib.study.needs import Needs
from aries_lib.study.notebook_parameters import parameter_names
from aries_lib.study.parameters import AnyParameters, file_stem, run_identity
from aries_lib.study.profiles import load_profile, profile_path
from aries_lib.study.records import read_record, record_path

# What picks a run out of its profile.
_PASSED = ("profile", "model", "variant", "train", "tests", "size", "seed", "results")


@dataclass(frozen=True)
class Job:
    """`identity` is None while something that the run needs is `missing` from this machine."""

    run: GridRun
    profile: Path
    results: Path
    identity: str | None
    missing: tuple[str, ...]

    @property
    def parameters(self) -> AnyParameters:
        return self.run.parameters

    @property
    def cost(self) -> float:
        return core_seconds(self.run)

    @property
    def notebook(self) -> Path:
        return project_folder() / "notebooks" / f"{self.parameters.task}.ipynb"

    @property
    def executed_notebook(self) -> Path:
        return (
            byproducts_folder(self.results) / "notebooks" / f"{file_stem(self.parameters, self.identity or '')}.ipynb"
        )

    @property
    def record(self) -> Path:
        return record_path(self.results, self.parameters, self.identity or "")

    def is_done(self) -> bool:
        """A record that cannot be read counts as missing, and is made again."""
        try:
            return read_record(self.record).id == self.identity
        except AriesError:
            return False

    def notebook_parameters(self) -> dict[str, Any]:
        own = self.parameters
        built_in = self.profile.parent == profile_path("quick").parent
        values = own.model_dump(mode="json") | {
            "profile": own.profile if built_in else str(self.profile),
            "results": str(self.results),
        }
        names = [name for name in parameter_names(own.task) if name in _PASSED]
        return {name: values[name] for name in names if name != "variant" or own.variant}

    def execute(self, environment: Mapping[str, str]) -> None:
        from aries_lib.study.kernels import execute_notebook

        execute_notebook(self.notebook, self.executed_notebook, self.notebook_parameters(), environment)


def plan_jobs(source: str, only: Sequence[str], results: Path) -> list[Job]:
    needs, jobs = Needs(), []
    for run in select(expand(load_profile(source)), only):
        missing = needs.missing(run.parameters)
        identity = None if missing else run_identity(run.parameters, needs.fingerprints(run.parameters))
        jobs.append(Job(run, profile_path(source), results.absolute(), identity, missing))
    return jobs
