"""Downloading a corpus, so that it is in place and verified or not there at all."""

import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import pooch

from aries_lib.corpora.archives import unpack
from aries_lib.corpora.registry import ARGUMENT_CORPORA, SCHULZ
from aries_lib.corpora.resources import Resource, resources
from aries_lib.corpora.status import READY, resource_status
from aries_lib.corpora.store import data_folder
from aries_lib.errors import AriesError, unknown_choice

_TIMEOUT_SECONDS = 60


def fetch_named(names: Sequence[str], force: bool, say: Callable[[str], None], complain: Callable[[str], None]) -> bool:
    """Returns whether all are ready. `all` is whatever can be downloaded, and `schulz` its six corpora."""
    known = resources()
    groups = {"all": [name for name, own in known.items() if own.url], SCHULZ: list(ARGUMENT_CORPORA)}
    for name in names:
        if name not in known and name not in groups:
            raise unknown_choice("corpus", name, [*known, *groups])
    fresh, failed = set(), set()
    for resource in (known[name] for name in dict.fromkeys(one for name in names for one in groups.get(name, [name]))):
        say(f"{resource.name}: {resource.title}. Licence: {resource.licence}.")
        if resource.home in failed:
            continue
        try:
            if (force and resource.home not in fresh) or resource_status(resource)[0] != READY:
                if earlier := fetch(resource):
                    say(f"The earlier copy is now {earlier}")
                fresh.add(resource.home)
            say(f"{resource.name} is ready.")
        except AriesError as error:
            failed.add(resource.home)
            complain(str(error))
    return not failed


def fetch(resource: Resource) -> Path | None:
    """Put a fresh copy under ARIES_DATA. Returns where an earlier copy was moved to, if there was one."""
    target = data_folder() / resource.home
    if not resource.url:
        raise AriesError(f"{resource.name} cannot be downloaded. Put your own train, dev and test files in {target}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{resource.name}-", dir=target.parent) as scratch:
            staged = Path(scratch, resource.name)
            staged.mkdir()
            for name in resource.url_files:
                _download(resource.url + name, staged / name)
            if not resource.url_files:
                unpack(_download(resource.url, Path(scratch, f"{resource.name}.zip")), staged, resource.keep)
            _verify(resource, staged)
            earlier = None
            if target.is_dir() and any(target.iterdir()):
                earlier = target.rename(target.with_name(f"{resource.home}.replaced-{time.time_ns()}"))
            elif target.exists():
                target.rmdir()
            shutil.move(staged, target)
            return earlier
    except (OSError, ValueError, AriesError) as error:  # requests' errors are OSErrors
        wanted = ", ".join(resource.url + name for name in resource.url_files or ("",))
        raise AriesError(
            f"Could not fetch {resource.name}: {error}\n"
            f"Get it yourself from {wanted}\n"
            f"and put the files, with any zip unpacked, in {target}"
        ) from None


def _download(url: str, path: Path) -> Path:
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
    # Hosts rebuild their archives, so a checksum would not last. What the files parse to is checked instead.
    return Path(pooch.retrieve(url, known_hash=None, fname=path.name, path=path.parent, downloader=downloader))


def _verify(resource: Resource, staged: Path) -> None:
    try:
        resource.verify(staged)
    except AriesError as error:
        reason = str(error).replace(str(staged), "the download").split(". ")[0]
        raise AriesError(f"{reason}.") from None
