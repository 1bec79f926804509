"""`aries run`: execute what is missing, and say how it goes."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from statistics import mean

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from aries_lib.corpora.store import data_folder, is_missing
from aries_lib.io.writing import make_folder
from aries_lib.metrics.intervals import System
from aries_lib.study.cluster import run_on_cluster
from aries_lib.study.cost import operations, reads_costly_features
from aries_lib.study.folders import published_folder
from aries_lib.study.jobs import Job, plan_jobs
from aries_lib.study.local import Outcome, run_locally
from aries_lib.study.machine import usable_cores
from aries_lib.study.parameters import RELATIONS
from aries_lib.study.profiles import load_profile
from aries_lib.study.records import AnyRecord, TaggingRecord, TrialRecord, all_records, read_record

# Paths and a user's text are printed as they are, on one line.
_console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
_HEADLINES = {"macro_f1": "macro-F1", "span_f1": "span F1", "link_f1": "link F1"}


def run_profile(
    source: str,
    only: Sequence[str],
    results: Path,
    *,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    dry_run: bool,
) -> bool:
    """Returns whether every chosen run now has its record, but for optional ones that lack their data."""
    planned = plan_jobs(source, only, results)
    blocked = [job for job in planned if job.identity is None]
    pending = [job for job in planned if job.identity and (force or not job.is_done())]
    on_pairs = any(job.parameters.study == RELATIONS for job in planned)
    untested = [name for name in load_profile(source).corpora if on_pairs and is_missing(name)]
    if absent := list(dict.fromkeys([*untested, *(name for job in blocked for name in job.missing)])):
        _console.print(
            f"Not in {data_folder()}, so left out of training and testing: {', '.join(absent)}.\n"
            f"Get them with `aries data fetch {' '.join(absent)}`."
        )
    if dry_run:
        _list(planned, pending, blocked)
        return True
    done = len(planned) - len(pending) - len(blocked)
    _console.print(f"Runs: {done} done already, {len(pending)} to run, {len(blocked)} without their data.")
    failed = 0
    if pending:
        make_folder(results)
        if jobs and jobs > usable_cores() and not scheduler:
            _console.print(f"This machine has {usable_cores()} cores, so no more runs than that go at once.")
        failed = _follow(pending, run_on_cluster(pending, scheduler, jobs) if scheduler else run_locally(pending, jobs))
        _console.print(f"{len(pending) - failed} finished, {failed} failed. The records are in {results}")
    return not failed and len(blocked) < len(planned) and all(job.run.system.optional for job in blocked)


def _list(planned: Sequence[Job], pending: Sequence[Job], blocked: Sequence[Job]) -> None:
    for job in planned:
        state = "no data" if job in blocked else "to run" if job in pending else "done"
        _console.print(f"{state:10}{job.parameters}")
    for study in dict.fromkeys(job.parameters.study for job in planned):
        own = [job for job in planned if job.parameters.study == study]
        trained = sum(job.parameters.uses_torch for job in own)
        missing = [job for job in (*pending, *blocked) if job.parameters.study == study]
        _console.print(
            f"{study}: {len(own)} runs ({trained} of them neural), {len(missing)} missing. "
            f"Rough estimate of their cost: {sum(operations(job.run) for job in missing) / 1e15:,.1f} PFLOP, "
            f"or {_duration(sum(job.cost for job in missing) / usable_cores())} on {usable_cores()} CPU cores."
        )


def _follow(pending: Sequence[Job], outcomes: Generator[Outcome, None, None]) -> int:
    """Print each outcome as it comes, and return how many were failures."""
    published = all_records() if published_folder().is_dir() else []
    started, total, spent, failed = time.monotonic(), sum(job.cost for job in pending), 0.0, 0
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with (
        closing(outcomes),
        Progress(*columns, console=_console, transient=True, disable=not _console.is_terminal) as bar,
    ):
        _console.print(f"Starting. On one CPU core, these would take roughly {_duration(total)}.")
        if any(reads_costly_features(job.run) for job in pending):
            _console.print(
                "That leaves out BERT's or ELMo's features. A corpus's first run computes them, and is much slower."
            )
        first_guess = _duration(total / min(usable_cores(), len(pending)))
        task = bar.add_task(f"0/{len(pending)}, roughly {first_guess} left", total=total)
        for number, (job, error) in enumerate(outcomes, 1):
            spent += job.cost
            left = f"about {_duration((time.monotonic() - started) * max(total - spent, 0) / spent)} left"
            bar.update(task, completed=spent, description=f"{number}/{len(pending)}, {left}")
            if error is None and not job.is_done():
                error = (
                    "It wrote no record of the planned run. Was the profile, a corpus or the code changed meanwhile?"
                )
            heading = f"[{number}/{len(pending)}] {job.parameters}"
            if error is None:
                _console.print(f"{heading}: {_summary(read_record(job.record), published)}; {left}")
            else:
                failed += 1
                _console.print(f"{heading} FAILED: {error}\n  See {job.executed_notebook}")
    return failed


def _summary(record: AnyRecord, published: Sequence[AnyRecord]) -> str:
    """The in-dataset score, and how far it is from the published one."""
    took = _duration(record.seconds)
    if isinstance(record, TaggingRecord) and not record.evaluations:
        return f"done in {took}"
    name, value, sets = _headline(record)
    summary = f"{name} {value:.3f} in {took}"
    twin = next((other for other in published if other.parameters.slot == record.parameters.slot), None)
    if twin and (theirs := _headline(twin))[2] == sets:
        summary += f" ({value - theirs[1]:+.3f} from the published {theirs[1]:.3f})"
    return summary


def _headline(record: AnyRecord) -> tuple[str, float, list[tuple[str, ...]]]:
    """A score's name and value, and the sets that it is the mean over."""
    own: System
    if isinstance(record, TrialRecord):
        own = [one for one in (record.trial() or record.trials[0]).evaluations if one.subset != "matched"]
    else:
        homes = record.parameters.corpora if isinstance(record, TaggingRecord) else [record.parameters.train]
        own = [found for name in homes if (found := record.evaluation(name) or record.evaluation(name, "dev"))]
    key = next(filter(own[0].scores.__contains__, _HEADLINES))
    return f"{own[0].subset} {_HEADLINES[key]}", mean(one.scores[key] for one in own), [one.test_set for one in own]


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
