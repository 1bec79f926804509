"""Unpacking a downloaded zip without trusting it."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from aries_lib.errors import AriesError
from aries_lib.io.reading import find_files

# The largest download of the study is GloVe, at some 2 GB. The others have under 10,000 files, two zips deep.
MAX_BYTES = 4 * 2**30
MAX_FILES = 200_000
MAX_DEPTH = 3


def unpack(archive: Path, folder: Path, keep: str = "") -> None:
    """Unpack `archive` and the zips inside it. Links become plain files. `keep` limits it to matching files."""
    size = files = 0
    waiting = [(archive, folder, 1)]
    seen: set[Path] = set()
    while waiting:
        source, target, depth = waiting.pop()
        if depth > MAX_DEPTH:
            raise AriesError(f"{source.name} lies inside {MAX_DEPTH} other zips, which is too deep to unpack.")
        try:
            with zipfile.ZipFile(source) as opened:
                members = [member for member in opened.infolist() if not member.is_dir()]
                size += sum(member.file_size for member in members)
                files += len(members)
                if size > MAX_BYTES or files > MAX_FILES:
                    raise AriesError(f"{source.name} unpacks to over {MAX_BYTES:,} bytes or {MAX_FILES:,} files.")
                _extract(opened, {_inside(source, member.filename): member for member in members}, target, keep)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise AriesError(f"{source.name} is not a readable zip file ({error}).") from None
        inner = [path for path in find_files(target, "*.zip") if path not in seen]
        seen.update(inner)
        waiting += [(path, path.parent, depth + 1) for path in inner]


def _extract(opened: zipfile.ZipFile, members: dict[PurePosixPath, zipfile.ZipInfo], target: Path, keep: str) -> None:
    """If nothing matches `keep`, the files are elsewhere, perhaps in an inner zip, and all is extracted."""
    matching = [name for name in members if keep and name.match(keep)]
    for name in matching or members:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        with opened.open(members[name]) as packed, (target / name).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)


def _inside(archive: Path, member: str) -> PurePosixPath:
    name = PurePosixPath(member.replace("\\", "/"))
    if name.is_absolute() or ".." in name.parts or PureWindowsPath(member).drive:
        raise AriesError(f"{archive.name} would write {member!r}, which is outside its folder.")
    return name
