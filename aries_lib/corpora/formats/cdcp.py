"""CDCP JSON: NAME.ann.json beside NAME.txt."""

from pathlib import Path

from aries_lib.corpora.document import Document, Link, Unit, build_document
from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import LabelMapping
from aries_lib.io.reading import companion, read_json, read_text, saved_forms
from aries_lib.labels import INFERENCE

SUFFIX = ".ann.json"


def text_file(path: Path) -> Path:
    return companion(path.with_name(f"{path.name[: -len(SUFFIX)]}.txt"))


def read_cdcp(path: Path, mapping: LabelMapping) -> Document:
    name = path.name[: -len(SUFFIX)]
    annotation, text = read_json(path), read_text(text_file(path))
    try:
        offsets = [(int(start), int(end)) for start, end in annotation["prop_offsets"]]
        kinds = dict(enumerate(annotation["prop_labels"]))
        supports = [
            (int(first), int(last), int(target), kind)
            for kind in ("reasons", "evidences")
            for (first, last), target in annotation[kind] or []
        ]
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise AriesError(
            f"{path}: not a CDCP annotation ({error!r}). It needs prop_offsets, prop_labels, "
            "and reasons and evidences as [[first, last], target]."
        ) from None

    text = _matching_text(path, text, [end for _, end in offsets])
    units = []
    for number, (start, end) in enumerate(offsets):
        piece = text[start:end]
        if not (0 <= start < end <= len(text) and piece.strip()):
            raise AriesError(f"{path}, proposition {number}: {name}.txt has no text at {start}-{end}. Mend it.")
        start += len(piece) - len(piece.lstrip())
        span = (start, start + len(piece.strip()))
        units.append(Unit(str(number), piece.strip(), (span,), str(kinds.get(number, ""))))

    links, linked_premises = [], []
    for first, last, target, kind in supports:
        if not (0 <= first <= last < len(units) and 0 <= target < len(units)):
            raise AriesError(
                f"{path}, link {[[first, last], target]}: propositions run from 0 to {len(units) - 1}. Mend it."
            )
        premises = tuple(str(number) for number in range(first, last + 1))
        label = mapping.get(kind, INFERENCE)
        link_kind = kind.removesuffix("s") if label == INFERENCE else ""
        links += [Link(premise, str(target), label, kind=link_kind, joint=premises) for premise in premises]
        linked_premises.append(premises)
    return build_document(name, text, units, links, linked_premises)


def _matching_text(path: Path, saved: str, ends: list[int]) -> str:
    """The annotation quotes no text, so where its propositions end is the only sign that the offsets still fit."""
    extent = max(ends, default=len(saved))
    for form in saved_forms(saved):
        if len(form.rstrip()) <= extent <= len(form):
            return form
    # Two of the corpus's comments end in text that is no proposition, so only a cut word is refused.
    for end in ends:
        if 0 < end < len(saved) and saved[end - 1 : end + 1].isalnum():
            raise AriesError(
                f"{path}: a proposition ends inside a word, at {end}. Restore the text that was annotated."
            )
    return saved
