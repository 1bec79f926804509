"""Reading files as people save them."""

import codecs
import hashlib
import json
import os
import unicodedata
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TextIO

from aries_lib.errors import AriesError

BYTE_ORDER_MARK = "\ufeff"
MAX_FILE_BYTES = 2**30
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8"}


def _encoding(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252: the first that the whole file decodes in."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AriesError(f"{path} has over {MAX_FILE_BYTES:,} bytes, which is the limit. Split it.")
        with path.open("rb") as file:
            start = file.read(3)
            for encoding in [name for mark, name in _MARKS.items() if start.startswith(mark)] or ["utf-8", "cp1252"]:
                file.seek(0)
                with suppress(UnicodeDecodeError):
                    pieces = codecs.iterdecode(iter(lambda: file.read(2**20), b""), encoding)
                    if not any("\0" in piece for piece in pieces):
                        return encoding
    except OSError as error:
        raise AriesError(f"{path}: {error.strerror}. Check that the file is there and readable.") from None
    raise AriesError(f"{path}: this is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")


def read_text(path: Path, *, keep_mark: bool = False) -> str:
    """Leaves line ends as they are."""
    encoding = _encoding(path)
    text = path.read_bytes().decode(encoding)
    return text if keep_mark else text.removeprefix(BYTE_ORDER_MARK)


def open_text(path: Path) -> TextIO:
    """For a file too large to hold: it has no byte-order mark, and every line ends in a line feed."""
    encoding = _encoding(path)
    return path.open(encoding={"utf-8": "utf-8-sig", "cp1252": "cp1252"}.get(encoding, "utf-16"))


def saved_forms(text: str) -> list[str]:
    """The text, then what it may have been before an editor changed its mark, line ends or accents."""
    unix = text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")
    bodies = text.removeprefix(BYTE_ORDER_MARK), unix, unix.replace("\n", "\r\n")
    composed = [unicodedata.normalize(form, body) for form in ("NFC", "NFD") for body in bodies]
    return list(
        dict.fromkeys([text, *(mark + body for body in (*bodies, *composed) for mark in ("", BYTE_ORDER_MARK))])
    )


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The numbered lines that are not blank. Unlike splitlines, this keeps U+2028 and form feeds as text."""
    lines = read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise AriesError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend the file or get it again."
        ) from None
    except ValueError:
        raise AriesError(f"{path}: a number in it is too long. Mend the file or get it again.") from None
    except RecursionError:
        raise AriesError(f"{path}: the JSON is nested too deeply. Get the file again.") from None


def find_files(folder: Path, pattern: str) -> list[Path]:
    """Matching files at any depth and in any letter case, without the hidden ones that macOS and editors leave."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        shown = (name for name in names if not name.startswith((".", "~$")))
        found += [Path(parent, name) for name in shown if fnmatchcase(name.lower(), pattern.lower())]
    return sorted(found)


def files_digest(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
