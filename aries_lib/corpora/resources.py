"""Everything that `aries data` knows by name: what it is, where it comes from, and how a copy is verified."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aries_lib.corpora.registry import CORPORA, FULL, SCHULZ, SIZES, TAGGED, Corpus, TaggedCorpus
from aries_lib.corpora.store import describe_counts, is_missing, read_verified
from aries_lib.corpora.tagged import is_tagged_missing, read_tagged
from aries_lib.corpora.vectors import PATTERNS, read_glove, vector_files
from aries_lib.errors import AriesError

_SCHULZ_URL = (
    "https://github.com/UKPLab/naacl18-multitask_argument_mining/archive/ccc339adcfa09b157d5a76b00f5012977373d1fa.zip"
)
_ELMO_URL = "https://s3-us-west-2.amazonaws.com/allennlp/models/elmo/2x4096_512_2048cnn_2xhighway/"
_ELMO_FILES = tuple(f"elmo_2x4096_512_2048cnn_2xhighway_{name}" for name in ("options.json", "weights.hdf5"))
_GLOVE_WORDS, _GLOVE_WIDTH = 400_000, 50


@dataclass(frozen=True)
class Resource:
    """It lives in `home`, under ARIES_DATA. `verify` describes a copy in a folder, or raises AriesError.

    `url` is an archive, of which only the files that match `keep` are unpacked; or with `url_files`, the address
    that those are under; or empty, if users must bring their own copy.
    """

    name: str
    title: str
    licence: str
    home: str
    is_missing: Callable[[], bool]
    verify: Callable[[Path], str]
    url: str = ""
    url_files: tuple[str, ...] = ()
    keep: str = ""


def _of_pairs(corpus: Corpus) -> Resource:
    def verify(folder: Path) -> str:
        read_verified(corpus, folder)
        return describe_counts(corpus.documents, corpus.links)

    title, missing = f"{corpus.title} ({corpus.credit})", partial(is_missing, corpus.name)
    keep = corpus.folder and f"{corpus.folder}/*"
    return Resource(
        corpus.name, title, corpus.licence, corpus.name, missing, verify, corpus.url, corpus.url_files, keep
    )


def _of_tags(corpus: TaggedCorpus) -> Resource:
    sizes = list(SIZES) if corpus.folder == SCHULZ else [FULL]

    def verify(folder: Path) -> str:
        for size in sizes:
            read_tagged(corpus, size, folder)
        counts = " / ".join(f"{corpus.words[size]:,}" for size in sizes)
        return f"{counts} training words, {corpus.words['dev']:,} development, {corpus.words['test']:,} test"

    title, missing = f"{corpus.domain} ({corpus.credit})", partial(is_tagged_missing, corpus.name)
    if corpus.folder != SCHULZ:
        return Resource(corpus.name, title, "Reuters agreement; no redistribution", corpus.folder, missing, verify)
    title, licence = f"{title}, as split by Schulz et al. 2018", "Apache-2.0 for the splits; cite the source corpus too"
    return Resource(corpus.name, title, licence, SCHULZ, missing, verify, _SCHULZ_URL, keep="dataSplits/*k/*/*.txt")


def _vector_files(name: str, folder: Path) -> list[Path]:
    if not (paths := vector_files(name, folder)):
        raise AriesError(f"{' and '.join(PATTERNS[name])} is not in {folder}.")
    return paths


def _verify_glove(folder: Path) -> str:
    (path,) = _vector_files("glove", folder)
    with path.open("rb") as file:
        words = sum(1 for _ in file)
    if (words, read_glove(path)[1]) != (_GLOVE_WORDS, _GLOVE_WIDTH):
        raise AriesError(f"{path} is not whole: it has {words:,} lines. Run `aries data fetch --force glove`.")
    return f"{words:,} words, {_GLOVE_WIDTH} dimensions"


def _verify_elmo(folder: Path) -> str:
    import h5py

    weights = _vector_files("elmo", folder)[1]
    try:
        with h5py.File(weights, "r") as file:
            return f"{file['CNN_proj/b_proj'].size} dimensions in each direction"
    except (OSError, KeyError):
        raise AriesError(f"{weights} is not ELMo's weights. Run `aries data fetch --force elmo`.") from None


def resources() -> dict[str, Resource]:
    glove = Resource(
        "glove",
        "GloVe 6B, 50 dimensions (Pennington et al. 2014)",
        "PDDL",
        "glove",
        lambda: not vector_files("glove"),
        _verify_glove,
        "http://nlp.stanford.edu/data/wordvecs/glove.6B.zip",
        keep=PATTERNS["glove"][0],
    )
    elmo = Resource(
        "elmo",
        "ELMo's original weights (Peters et al. 2018)",
        "see AllenNLP's terms",
        "elmo",
        lambda: not vector_files("elmo"),
        _verify_elmo,
        _ELMO_URL,
        _ELMO_FILES,
    )
    return {own.name: own for own in (*map(_of_pairs, CORPORA.values()), *map(_of_tags, TAGGED.values()), glove, elmo)}
