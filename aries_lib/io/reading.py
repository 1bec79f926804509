"""Reading files as people save them."""

import codecs
import hashlib
import io
import json
import os
import unicodedata
from fnmatch import fnmatchcase
from itertools import filterfalse
from pathlib import Path
from typing import Any, TextIO

import chardet

from aries_lib.errors import AriesError

BYTE_ORDER_MARK = "\ufeff"
MAX_FILE_BYTES = 2**30
_BLOCK_BYTES = 2**20
# What editors and spreadsheets save. With DOS's code pages among them, chardet misreads curly quotes in English.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("big5", "euc-jp", "gb18030", "iso8859-2", "koi8-r", "mac-roman"),
)
# Enough plain text to show the language, and too little to outweigh one line in another.
_OPENING_BYTES = 100
# A few of these, such as a terminal's colour codes, would make a short text pass for binary data.
_CONTROL_BYTES = bytes([*range(1, 9), *range(14, 32)])


def read_text(path: Path, *, keep_mark: bool = False) -> str:
    """Leaves line ends as they are. `keep_mark` keeps a UTF-8 byte-order mark, which offsets may count."""
    encoding = _encoding(path)
    text = path.read_bytes().decode(encoding)
    return text if keep_mark else text.removeprefix(BYTE_ORDER_MARK)


def open_text(path: Path) -> TextIO:
    """For a file too large to hold: it has no byte-order mark, and every line ends in a line feed."""
    encoding = _encoding(path)
    return path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding)


def _encoding(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AriesError(f"{path} has over {MAX_FILE_BYTES:,} bytes, which is the limit. Split it.")
        evidence = _telling_lines(path)
    except OSError as error:
        raise AriesError(f"{path}: {error.strerror}. Check that the file is there and readable.") from None
    encoding = chardet.detect(
        evidence, max_bytes=len(evidence), include_encodings=_ENCODINGS, prefer_superset=True, compat_names=False
    )["encoding"]
    if not encoding or not _is_text(evidence, encoding):
        raise AriesError(f"{path}: this is not text in a known encoding. Save it as UTF-8.")
    return "utf-8" if encoding == "utf-8-sig" else encoding


def _telling_lines(path: Path) -> bytes:
    """The opening, and every later line that is not plain ASCII.

    chardet weighs the letters of the first 16 kB only, however much it is given. So a long table whose only Russian
    is in its last row would be misread if the plain rows stayed in.
    """
    evidence = io.BytesIO()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            # UTF-16's lines cannot be told apart yet.
            if b"\0" in block or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                file.seek(0)
                return file.read()
            lines = io.BytesIO(block)
            opening = [] if evidence.tell() else lines.readlines(_OPENING_BYTES)
            telling = b"".join([*opening, *filterfalse(bytes.isascii, lines)])
            evidence.write(telling.translate(None, delete=_CONTROL_BYTES))
    evidence.write(b"\n")  # or a last accented letter would pass for UTF-8 that was cut short
    return evidence.getvalue()


def _is_text(content: bytes, encoding: str) -> bool:
    blocks = (content[start : start + _BLOCK_BYTES] for start in range(0, len(content), _BLOCK_BYTES))
    try:
        return not any("\0" in text for text in codecs.iterdecode(blocks, encoding))
    except UnicodeError:
        return False


def saved_forms(text: str) -> list[str]:
    """The text, then what it may have been before an editor changed its mark, line ends or accents."""
    body = text.removeprefix(BYTE_ORDER_MARK)
    unix = unix_lines(body)
    bodies = [body, unix, unix.replace("\n", "\r\n")]
    bodies += [unicodedata.normalize(form, body) for form in ("NFC", "NFD") for body in bodies]
    forms = [mark + body for body in bodies for mark in ("", BYTE_ORDER_MARK)]
    return list(dict.fromkeys([text, *forms]))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The numbered lines that are not blank. Unlike splitlines, this keeps U+2028 and form feeds as text."""
    lines = unix_lines(read_text(path)).split("\n")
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


def companion(path: Path) -> Path:
    """The file that belongs beside an annotation under that name. Its suffix may be in capitals."""
    shouted = path.with_suffix(path.suffix.upper())
    return shouted if not path.exists() and shouted.exists() else path


def files_digest(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
