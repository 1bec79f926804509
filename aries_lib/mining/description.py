"""model.json: what a saved model is, and how well it did on its held-out documents. Reading it needs no torch."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from aries_lib.errors import AriesError
from aries_lib.experiment.record import Fact
from aries_lib.io.reading import read_json
from aries_lib.relations.linking import Linker
from aries_lib.validation import validated

FILE_NAME, _FORMAT_VERSION = "model.json", 1
SCORE_NAMES = {
    "macro_f1": "pairs: macro-F1",
    "span_f1": "components: span F1",
    "overlap_f1": "components: overlap F1",
    "link_f1": "links, given the gold units and types: F1",
    "labelled_link_f1": "links, given the gold units and types: labelled F1",
    "text_link_f1": "links from plain text: F1",
    "text_labelled_link_f1": "links from plain text: labelled F1",
}


class Description(BaseModel):
    """`classes` is empty if the model has no pair classifier, and `types` if it has no tagger."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = _FORMAT_VERSION
    corpus: str
    fingerprint: str
    model: str
    seed: int
    classes: tuple[str, ...]
    types: tuple[str, ...]
    linker: Linker | None
    sizes: dict[str, int]
    scores: dict[str, float]
    versions: dict[str, str]
    hardware: dict[str, Fact]
    finished: datetime
    seconds: float


def read_description(path: Path) -> Description:
    if not path.is_file():
        raise AriesError(f"{path.parent} has no {path.name}. Give the folder that `aries train` wrote.")
    values = read_json(path)
    version = values.get("format_version") if isinstance(values, dict) else None
    if isinstance(version, int) and version > _FORMAT_VERSION:
        raise AriesError(f"{path} has format {version}, from a later release. Upgrade to open it.")
    return validated(Description, values, f"{path} is damaged, so train the model again")
