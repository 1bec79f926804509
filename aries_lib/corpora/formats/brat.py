"""brat standoff: NAME.ann beside NAME.txt (aaec, acsp, abstrct)."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from aries_lib.corpora.document import Document, Link, Unit, build_document
from aries_lib.corpora.sharing import connected
from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import LabelMapping, unknown_label
from aries_lib.io.reading import read_lines, read_text, saved_forms
from aries_lib.labels import CONFLICT, INFERENCE, NEUTRAL, SYNONYMS

_UNIT = re.compile(r"(T\S+)\s+(\S+) +(\d{1,10} +\d{1,10}(?:;\d{1,10} +\d{1,10})*)\s(.*)")
_RELATION = re.compile(r"R\S+\s+(\S+)\s+Arg1:(\S+)\s+Arg2:(\S+)\s*")
_STANCE = re.compile(r"[AM]\S+\s+Stance\s+(\S+)\s+(\S+)\s*", re.IGNORECASE)
_STANCES = {"for": INFERENCE, "against": CONFLICT}
_SAME_UNIT = ("parts_of_same", "semantically_same")
_RELATIONS = {name: label for name, label in SYNONYMS.items() if label != NEUTRAL}
# Notes, other attributes, events and normalisations say nothing about links.
_IGNORED = tuple("#AMEN")


def read_brat(path: Path, mapping: LabelMapping) -> Document:
    units: dict[str, Unit] = {}
    places: dict[str, str] = {}
    relations: list[tuple[str, str, str, str]] = []
    stances: list[tuple[str, str, str]] = []
    equivalences: list[list[str]] = []
    for number, line in read_lines(path):
        place, line = f"{path}, line {number}", line.lstrip()
        if match := _UNIT.fullmatch(line):
            name, kind, offsets, quoted = match.groups()
            if name in units:
                raise AriesError(f"{place}: {name} is defined twice. Give each unit its own id.")
            spans = tuple((int(start), int(end)) for start, end in map(str.split, offsets.split(";")))
            units[name], places[name] = Unit(name, _plain(quoted), spans, kind), place
        elif match := _RELATION.fullmatch(line):
            relations.append((place, match[1].lower(), match[2], match[3]))
        elif match := _STANCE.fullmatch(line):
            stances.append((place, match[1], match[2].lower()))
        elif line.startswith("*"):
            equivalences.append(line.split()[2:])
        elif not line.startswith(_IGNORED):
            raise AriesError(
                f"{place}: not a brat annotation. Write a unit as 'T1<tab>Claim 0 5<tab>text', "
                "and a relation as 'R1<tab>supports Arg1:T1 Arg2:T2'."
            )
    mentions = [(place, name) for place, _, *ends in relations for name in ends]
    for place, name in mentions + [(place, claim) for place, claim, _ in stances]:
        if name not in units:
            raise AriesError(f"{place}: there is no unit {name}. Define it, or remove this line.")
    text = _matching_text(path.with_suffix(".TXT" if path.suffix.isupper() else ".txt"), units, places)
    links, kin = _relation_links(relations, {**_RELATIONS, **mapping})
    stance_links, stance_kin = _stance_links(stances, units)
    return build_document(path.stem, text, units.values(), links + stance_links, kin + stance_kin + equivalences)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _matching_text(path: Path, units: dict[str, Unit], places: dict[str, str]) -> str:
    """The form of the text that the offsets count."""

    def found(text: str, unit: Unit) -> str:
        return _plain(" ".join(text[start:end] for start, end in unit.spans))

    def misfits(text: str) -> list[Unit]:
        return [unit for unit in units.values() if found(text, unit) != unit.text]

    saved = read_text(path, keep_mark=True)
    best = min(saved_forms(saved), key=lambda text: len(misfits(text))) if misfits(saved) else saved
    for unit in misfits(best):
        raise AriesError(
            f"{places[unit.id]}: {unit.id} quotes {unit.text[:60]!r}, but {path.name} has "
            f"{found(best, unit)[:60]!r} at those offsets. Restore the annotated text, or mend the offsets."
        )
    return best


def _relation_links(
    relations: list[tuple[str, str, str, str]], labels: LabelMapping
) -> tuple[list[Link], list[list[str]]]:
    links, same = [], []
    for place, kind, source, target in relations:
        if kind in labels:
            links.append(Link(source, target, labels[kind]))
        elif kind in _SAME_UNIT:
            same.append((source, target))
        else:
            raise unknown_label(place, "relation", kind, [*labels, *_SAME_UNIT])
    members: dict[int, list[str]] = defaultdict(list)
    for group, two in zip(connected(same), same, strict=True):
        members[group].extend(two)
    whole = {name: group for group in members.values() for name in group}
    # A link to one part of a claim is a link to the claim, so its other parts are not neutral either.
    across = [
        [*whole.get(link.premise, [link.premise]), *whole.get(link.conclusion, [link.conclusion])] for link in links
    ]
    return links, [*members.values(), *(group for group in across if len(group) > 2)]


def _stance_links(stances: list[tuple[str, str, str]], units: dict[str, Unit]) -> tuple[list[Link], list[list[str]]]:
    """A Claim's stance is one link to the first MajorClaim. The later ones restate the first."""
    in_order = sorted(units.values(), key=lambda unit: unit.spans)
    theses = [unit.id for unit in in_order if unit.kind.lower() == "majorclaim"]
    links = []
    for place, claim, stance in stances:
        if stance not in _STANCES:
            raise AriesError(f"{place}: unknown stance {stance!r}. Use For or Against.")
        if not theses:
            raise AriesError(f"{place}: a stance needs a MajorClaim to point at. Mark one, or remove this line.")
        links.append(Link(claim, theses[0], _STANCES[stance]))
    return links, [[link.premise, *theses] for link in links]
