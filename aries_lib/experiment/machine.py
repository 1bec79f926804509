"""What a run ran on."""

import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import psutil

from aries_lib import __version__

_LIBRARIES = ("torch", "transformers", "tokenizers", "scikit-learn", "numpy", "pandas", "papermill")


def usable_cores() -> int:
    """Physical cores, within any affinity mask and container quota."""
    import joblib

    return int(joblib.cpu_count(only_physical_cores=True))


def _commit() -> str:
    """Of the clone that the library runs from, or of the git URL that pip installed it from."""
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("aries-study").read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            return origin["vcs_info"]["commit_id"][:7]
    try:
        command = ["git", "-C", str(Path(__file__).parent), "log", "-1", "--format=%h", "--", ".."]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:  # no git
        return ""


def versions() -> dict[str, str]:
    found = {"aries": __version__, "python": platform.python_version(), "commit": _commit()}
    return {name: version for name, version in found.items() if version} | {
        name: metadata.version(name) for name in _LIBRARIES
    }


def hardware() -> dict[str, str | int | float]:
    cpuinfo = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "processor": name[1] if name else platform.processor() or platform.machine(),
        "system": platform.system(),
        "cores": usable_cores(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
    }


def peak_memory_gb() -> float:
    if sys.platform == "win32":
        return round(psutil.Process().memory_info().peak_wset / 1e9, 2)
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9, 2)


def allowed_threads(wanted: int, variables: Sequence[str] = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")) -> int:
    """`wanted`, or fewer if the user has set a limit. By default that is one of the two that torch reads."""
    settings = (os.environ.get(name, "").split(",")[0].strip() for name in variables)
    return min([wanted, *(int(setting) for setting in settings if setting.isdecimal() and int(setting) > 0)])


def thread_limits(threads: int, *, within_users_limits: bool = True) -> dict[str, str]:
    """The environment under which a process's numerical libraries keep to `threads`."""
    limits = {f"{library}_NUM_THREADS": threads for library in ("OMP", "MKL", "OPENBLAS", "RAYON", "NUMEXPR")}
    if within_users_limits:
        limits = {name: allowed_threads(allowed_threads(threads), [name]) for name in limits}
    return {name: str(limit) for name, limit in limits.items()} | {"TOKENIZERS_PARALLELISM": "false"}
