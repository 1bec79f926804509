"""A number for each table and figure of a page, and a name of its own for each download."""

import re
from collections import Counter
from pathlib import PurePosixPath

# What a caption opens with until its page is numbered.
TABLE_NUMBER = '<b class="number">Table.</b>'
FIGURE_NUMBER = '<b class="number">Figure.</b>'
_NUMBER = re.compile(r'<b class="number">(Table|Figure)\.</b>')
_DOWNLOAD = re.compile(r'<a download="([^"]+)"')


class PageNumbering:
    """Give it a page's pieces of HTML in order. `chapter` is empty for a page outside the numbered chapters."""

    def __init__(self, page: str, chapter: str) -> None:
        self._page = page.removeprefix("book/").replace("/", "-")
        self._chapter = f"{chapter}." if chapter else ""
        self._numbers: Counter[str] = Counter()
        self._downloads: Counter[str] = Counter()

    def applied_to(self, markup: str) -> str:
        return _DOWNLOAD.sub(self._named, _NUMBER.sub(self._numbered, markup))

    def _numbered(self, match: re.Match[str]) -> str:
        kind = match[1]
        self._numbers[kind] += 1
        number = self._numbers[kind]
        return f'<b class="number" id="{kind.lower()}-{number}">{kind} {self._chapter}{number}.</b>'

    def _named(self, match: re.Match[str]) -> str:
        file = PurePosixPath(match[1] if match[1].startswith(self._page) else f"{self._page}-{match[1]}")
        self._downloads[file.name] += 1
        count = self._downloads[file.name]
        return f'<a download="{file if count == 1 else file.with_stem(f"{file.stem}-{count}")}"'
