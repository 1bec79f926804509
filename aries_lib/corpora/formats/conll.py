"""CoNLL files: a word in the first column and its tag in the last."""

from pathlib import Path

from aries_lib.corpora.document import Passage
from aries_lib.errors import AriesError
from aries_lib.io.reading import find_files
from aries_lib.io.tagged_lines import read_tagged_lines
from aries_lib.labels import SPLIT_NAMES

# What people call each split's file. CoNLL-2003's own are eng.train, eng.testa and eng.testb.
_FILE_WORDS = {
    split: {word for word, own in (SPLIT_NAMES | {"testa": "dev", "testb": "test"}).items() if own == split}
    for split in ("train", "dev", "test")
}


def read_conll(path: Path, name: str) -> list[Passage]:
    """A blank line ends a passage. Each is a document, unless the file has -DOCSTART- lines."""
    blocks = read_tagged_lines(path, 1, "a word and a tag")
    return [
        Passage(f"{name}-{start if blocks[-1][0] else number}", tuple(words), tuple(tags))
        for number, (start, (words, tags)) in enumerate(blocks, 1)
    ]


def split_files(folder: Path) -> dict[str, list[Path]]:
    """The files in a folder whose names say that they are its train, dev or test split."""
    files = [path for path in find_files(folder, "*") if path.suffix.lower() not in (".zip", ".gz", ".tgz", ".md")]
    words = {path: set(path.name.lower().replace("_", ".").replace("-", ".").split(".")) for path in files}
    return {split: [path for path in files if words[path] & names] for split, names in _FILE_WORDS.items()}


def read_splits(folder: Path) -> dict[str, list[Passage]]:
    found = split_files(folder)
    for split, paths in found.items():
        if len(paths) != 1:
            raise AriesError(
                f"{folder} has {len(paths)} files for the {split} split. Keep one each of train.txt, dev.txt and "
                "test.txt there, with a word and its tag on each line."
            )
    return {split: read_conll(paths[0], split) for split, paths in found.items()}
