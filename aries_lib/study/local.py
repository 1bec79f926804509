"""Running jobs on this machine, with no more threads than it has cores."""

import os
import subprocess
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass
from itertools import cycle
from queue import SimpleQueue

import psutil

from aries_lib.errors import AriesError
from aries_lib.experiment.machine import allowed_threads, thread_limits, usable_cores
from aries_lib.study.jobs import Job
from aries_lib.study.kernels import kill_kernels

# A job, and why it failed if it did.
Outcome = tuple[Job, str | None]
DEVICES = ("auto", "cpu", "cuda", "mps")
_WORKER_BYTES = 6e9
_LARGE_MODEL_MILLIONS = 150


@dataclass(frozen=True)
class Workers:
    """There is one environment for each job that runs at a time."""

    device: str
    threads: int
    environments: list[dict[str, str]]


def _accelerators() -> tuple[str, list[str]]:
    """The best device, and its GPUs. Another process is asked, so that this one holds no torch and no GPU memory."""
    question = "import torch; print(torch.cuda.device_count(), int(torch.backends.mps.is_available()))"
    answer = subprocess.run([sys.executable, "-c", question], capture_output=True, text=True, check=False).stdout
    cuda_count, has_mps = map(int, answer.split()[-2:] or ["0", "0"])
    if not cuda_count:
        return ("mps", ["0"]) if has_mps else ("cpu", [])
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return "cuda", visible.split(",")[:cuda_count] if visible else [str(number) for number in range(cuda_count)]


def plan_workers(jobs: Sequence[Job], wanted: int | None, device: str) -> Workers:
    """Processes of one thread do more than threads of one process, so the cores go to as many jobs as fit."""
    neural = [job for job in jobs if job.parameters.uses_torch]
    found, gpus = _accelerators() if neural and device != "cpu" else ("cpu", [])
    if neural and device not in ("auto", found):
        choices = ", ".join(dict.fromkeys(["auto", "cpu", found]))
        raise AriesError(f"This machine has no device {device!r}. Choose from: {choices}.")
    large = any(job.run.system.millions > _LARGE_MODEL_MILLIONS for job in neural)
    fitting = int(psutil.virtual_memory().total // (_WORKER_BYTES * (2 if large else 1)))
    cores = usable_cores()
    count = max(1, min(wanted or len(gpus) or fitting, cores, len(jobs)))
    threads = allowed_threads(cores // count)
    environments = [thread_limits(threads) for _ in range(count)]
    for environment, gpu in zip(environments, cycle(gpus), strict=False):
        environment["CUDA_VISIBLE_DEVICES"] = gpu
    return Workers(found, threads, environments)


def run_locally(jobs: Sequence[Job], workers: Workers) -> Generator[Outcome, None, None]:
    free: SimpleQueue[dict[str, str]] = SimpleQueue()
    for environment in workers.environments:
        free.put(environment)

    def attempt(job: Job) -> Outcome:
        environment = free.get()
        try:
            job.execute(environment)
        except (AriesError, OSError) as error:
            return job, str(error)
        finally:
            free.put(environment)
        return job, None

    pool = ThreadPoolExecutor(len(workers.environments))
    futures = [pool.submit(attempt, job) for job in jobs]
    try:
        for future in as_completed(futures):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        # Again and again, since a kernel may be starting just now.
        while running := [future for future in futures if not future.done()]:
            kill_kernels()
            wait(running, timeout=0.2)
