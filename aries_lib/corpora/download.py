"""Downloading a corpus, so that it is in place and verified or not there at all."""

import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path

import pooch
from requests import HTTPError, RequestException

from aries_lib.corpora.archives import unpack
from aries_lib.corpora.registry import ARGUMENT_CORPORA, SCHULZ, Entry, all_entries
from aries_lib.corpora.status import READY, entry_status, verify
from aries_lib.corpora.store import data_folder
from aries_lib.errors import AriesError, unknown_choice

_TIMEOUT_SECONDS = 60
# The wait before each further try of one address.
RETRY_SECONDS = (1, 4)
_PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def fetch_named(names: Sequence[str], force: bool, say: Callable[[str], None], complain: Callable[[str], None]) -> bool:
    """Returns whether all are ready. `all` is whatever can be downloaded, and `schulz` its six corpora."""
    fresh_homes, failed_homes = set(), set()
    for entry in _named_entries(names):
        say(f"{entry.name}: {entry.title} ({entry.credit}). Licence: {entry.licence}.")
        if entry.home in failed_homes:
            continue
        try:
            if (force and entry.home not in fresh_homes) or entry_status(entry)[0] != READY:
                if earlier := fetch(entry):
                    say(f"The earlier copy is now {earlier}")
                fresh_homes.add(entry.home)
            say(f"{entry.name} is ready.")
        except AriesError as error:
            failed_homes.add(entry.home)
            complain(str(error))
    return not failed_homes


def fetch(entry: Entry) -> Path | None:
    """Put a fresh copy under ARIES_DATA, from the first address that gives a whole one.

    Returns where an earlier copy was moved to, if there was one.
    """
    target = data_folder() / entry.home
    if not entry.url:
        raise AriesError(f"{entry.name} cannot be downloaded. Put your own files of it in {target}")
    reasons = []
    for url in (entry.url, *entry.mirrors):
        try:
            return _fetch_from(url, entry, target)
        except (OSError, ValueError, AriesError) as error:  # requests' errors are OSErrors
            wanted = ", ".join(url + name for name in entry.url_files or [""])
            reasons.append(f"  {wanted}\n    {error}\n")
    raise AriesError(
        f"Could not fetch {entry.name} from:\n{''.join(reasons)}"
        f"Get it yourself, and put the files, with any zip unpacked, in {target}"
    )


def _named_entries(names: Sequence[str]) -> list[Entry]:
    entries = all_entries()
    groups = {"all": [name for name, entry in entries.items() if entry.url], SCHULZ: list(ARGUMENT_CORPORA)}
    if unknown := [name for name in names if name not in entries and name not in groups]:
        raise unknown_choice("corpus", unknown[0], [*entries, *groups])
    members = [member for name in names for member in groups.get(name, [name])]
    return [entries[name] for name in dict.fromkeys(members)]


def _fetch_from(url: str, entry: Entry, target: Path) -> Path | None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{entry.name}-", dir=target.parent) as scratch:
        staged = Path(scratch, entry.name)
        staged.mkdir()
        if entry.url_files:
            for name in entry.url_files:
                _download(url + name, staged / name)
        else:
            archive = Path(scratch, f"{entry.name}.zip")
            _download(url, archive)
            unpack(archive, staged, entry.kept_files)
        _verify_download(entry, staged)

        earlier = None
        if target.is_dir() and any(target.iterdir()):
            earlier = target.rename(target.with_name(f"{entry.home}.replaced-{time.time_ns()}"))
        elif target.exists():
            target.rmdir()
        shutil.move(staged, target)
        return earlier


def _download(url: str, path: Path) -> None:
    pooch.get_logger().setLevel("WARNING")
    for wait in (*RETRY_SECONDS, None):
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
        try:
            # Hosts rebuild their archives, so a checksum would not last. What the files parse to is checked instead.
            pooch.retrieve(url, known_hash=None, fname=path.name, path=path.parent, downloader=downloader)
            return
        except RequestException as error:
            if wait is None or not _may_pass(error):
                raise
            time.sleep(wait)


def _may_pass(error: RequestException) -> bool:
    """A broken connection or a busy server may; a missing or forbidden file will not."""
    if not isinstance(error, HTTPError) or error.response is None:
        return True
    status = error.response.status_code
    return bool(status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _PASSING_REFUSALS)


def _verify_download(entry: Entry, staged: Path) -> None:
    try:
        verify(entry, staged)
    except AriesError as error:
        first_sentence = str(error).replace(str(staged), "the download").split(". ")[0]
        raise AriesError(f"{first_sentence}.") from None
