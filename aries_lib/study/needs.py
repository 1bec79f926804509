"""What a run needs under ARIES_DATA, and the fingerprints of its data."""

from collections.abc import Callable, Iterable

from aries_lib.components import ComponentData, load_tagged
from aries_lib.components.settings import MTL, STL, embeddings_of
from aries_lib.corpora.store import is_missing
from aries_lib.corpora.tagged import is_tagged_missing
from aries_lib.corpora.vectors import PATTERNS, vector_files
from aries_lib.relations import RelationData, load_pairs
from aries_lib.study.parameters import AnyParameters, Parameters, RunParameters, TaggingParameters


class Needs:
    """Remembers what it has looked at, so make one for each plan."""

    def __init__(self) -> None:
        self._absent: dict[tuple[str, str], bool] = {}
        self._fingerprints: dict[tuple[str, str], str] = {}

    def missing(self, parameters: RunParameters) -> tuple[str, ...]:
        """Names that `aries data fetch` takes."""
        names: Iterable[str] = parameters.corpora
        if parameters.task in (STL, MTL):
            names = [*names, *(name for name in embeddings_of(parameters.model) if name in PATTERNS)]
        return tuple(name for name in names if self._is_absent(parameters.study, name))

    def _is_absent(self, study: str, name: str) -> bool:
        if (study, name) not in self._absent:
            absent = not vector_files(name) if name in PATTERNS else is_missing(name) or is_tagged_missing(name)
            self._absent[study, name] = absent
        return self._absent[study, name]

    def fingerprints(self, parameters: AnyParameters) -> dict[str, str]:
        load: Callable[..., ComponentData | RelationData]
        cut: str
        if isinstance(parameters, TaggingParameters):
            load, cut = load_tagged, parameters.size
        else:
            load, cut = load_pairs, parameters.split if isinstance(parameters, Parameters) else "document"
        for name in parameters.corpora:
            if (name, cut) not in self._fingerprints:
                self._fingerprints[name, cut] = load(name, cut).fingerprint
        return {name: self._fingerprints[name, cut] for name in parameters.corpora}
