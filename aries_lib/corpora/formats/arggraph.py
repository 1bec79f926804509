"""arggraph XML: the Argumentative Microtexts."""

from collections import Counter, defaultdict
from pathlib import Path

from defusedxml import DefusedXmlException, ElementTree

from aries_lib.corpora.document import Document, Link, Unit, build_document, lay_out
from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import LabelMapping, unknown_label
from aries_lib.io.reading import read_text
from aries_lib.labels import CONFLICT, INFERENCE

_LABELS = {"sup": INFERENCE, "exa": INFERENCE, "reb": CONFLICT}
# An undercut and an additional (linked) premise point at an edge, not at a unit.
_ON_EDGES = ("und", "add")


def read_arggraph(path: Path, mapping: LabelMapping) -> Document:
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise AriesError(f"{path}: not valid XML ({error}). Mend the file or get it again.") from None
    except DefusedXmlException:
        raise AriesError(f"{path}: the XML defines entities, which are not read. Write them out.") from None
    if root.tag != "arggraph":
        raise AriesError(f"{path}: the root element is <{root.tag}>. Give a file that starts with <arggraph>.")
    segments = {edu.get("id", ""): " ".join((edu.text or "").split()) for edu in root.iter("edu")}
    kinds = {adu.get("id", ""): adu.get("type", "") for adu in root.iter("adu")}
    edges = {
        e.get("id", ""): (e.get("src", ""), e.get("trg", ""), e.get("type", "").lower()) for e in root.iter("edge")
    }
    joints = {joint.get("id", "") for joint in root.iter("joint")}
    ids = Counter((own.tag, own.get("id", "")) for own in root.iter() if own.tag in ("edu", "adu", "edge"))
    for tag, name in (key for key, count in ids.items() if count > 1):
        raise AriesError(f"{path}, {tag} {name!r}: this id is used twice. Give each its own.")
    labels = {**_LABELS, **mapping}
    ends = {True: ({*segments, *joints}, {*kinds, *joints}), False: ({*kinds}, {*kinds, *edges})}
    for name, (source, target, kind) in edges.items():
        if kind not in (known := ("seg", *labels, *_ON_EDGES)):
            raise unknown_label(f"{path}, edge {name}", "type", kind, known)
        sources, targets = ends[kind == "seg"]
        if source not in sources or target not in targets:
            raise AriesError(f"{path}, edge {name}: it cannot join {source!r} to {target!r}. Mend src or trg.")

    text, spans = lay_out(segments.items())
    owner = {source: target for source, target, kind in edges.values() if kind == "seg"}
    pieces = defaultdict(list)
    for segment in filter(owner.__contains__, segments):
        pieces[owner.get(owner[segment], owner[segment])].append(segment)
    units = []
    for name, kind in kinds.items():
        if not pieces[name]:
            raise AriesError(f"{path}, adu {name}: it has no text. Join an edu to it with a seg edge.")
        unit_text = " ".join(segments[piece] for piece in pieces[name])
        units.append(Unit(name, unit_text, tuple(spans[piece] for piece in pieces[name]), kind))

    links = [Link(s, t, labels[kind]) for s, t, kind in edges.values() if kind in labels and {s, t} <= kinds.keys()]
    return build_document(path.stem, text, units, links, _kin(edges))


def _kin(edges: dict[str, tuple[str, str, str]]) -> list[list[str]]:
    """Relate whatever points at an edge to both of its ends, and to the premises linked into it."""
    linked = defaultdict(list)
    for source, target, kind in edges.values():
        if kind == "add":
            linked[target].append(source)
    groups = []
    for source, target, _ in edges.values():
        group, seen = [source], set()
        while target in edges and target not in seen:
            seen.add(target)
            group += [edges[target][0], *linked[target]]
            target = edges[target][1]
        if seen:
            groups.append([*group, target])
    return groups
