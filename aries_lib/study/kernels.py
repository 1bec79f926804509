"""Executing a notebook with Papermill, in a kernel of this very interpreter."""

import json
import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import papermill
import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from aries_lib.errors import AriesError
from aries_lib.io.writing import make_folder, write_text

# A kernel watches the process that started it, and ends when that one does, even by kill -9.
# Its log is off, since an orderly shutdown can log an interrupt as an error.
_COMMAND = [sys.executable, "-m", "ipykernel_launcher", "--log-level=CRITICAL", "-f", "{connection_file}"]
_START_SECONDS = 300


def execute_notebook(source: Path, target: Path, parameters: Mapping[str, Any], environment: Mapping[str, str]) -> None:
    """Raises AriesError with the last line of the failure. `target` then shows the rest."""

    class OwnKernel(AsyncKernelManager):
        @property
        def kernel_spec(self) -> KernelSpec:
            return KernelSpec(argv=_COMMAND, language="python", env=dict(environment))

    # Papermill logs that a formatter is missing, and that a kernel died, which is reported here anyway.
    for name in ("papermill", "papermill.translators"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    make_folder(target.parent)
    try:
        papermill.execute_notebook(
            source,
            target,
            dict(parameters),
            progress_bar=False,
            kernel_manager_class=OwnKernel,
            start_timeout=_START_SECONDS,
        )
    except papermill.PapermillExecutionError as error:
        raise AriesError(error.evalue if error.ename == "AriesError" else f"{error.ename}: {error.evalue}") from None
    except RuntimeError as error:
        raise AriesError(f"{error}. If it ran out of memory, lower --jobs.") from None


def kill_kernels() -> None:
    """Kernels are in sessions of their own, so Ctrl-C does not reach them."""
    for child in psutil.Process().children():
        try:
            if "ipykernel_launcher" in child.cmdline():
                child.kill()
        except psutil.Error:
            continue


def write_kernelspec(jupyter_path: Path) -> None:
    """Make this interpreter the `python3` kernel of a program that runs with JUPYTER_PATH set to that folder."""
    spec = {"argv": _COMMAND, "display_name": "Python 3", "language": "python"}
    write_text(jupyter_path / "kernels" / "python3" / "kernel.json", json.dumps(spec))
