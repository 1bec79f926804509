"""AIF or xAIF JSON, one argument map a file (us2016, qt30)."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from aries_lib.corpora.document import Document, Link, Unit, build_document, lay_out
from aries_lib.errors import AriesError
from aries_lib.io.label_mapping import LabelMapping
from aries_lib.io.reading import read_json
from aries_lib.labels import CONFLICT, IGNORE, INFERENCE

# By node type, since conflict nodes go by many names.
_LABELS = {"RA": INFERENCE, "CA": CONFLICT}
_SCHEMES = ("RA", "CA", "MA", "PA")


@dataclass(frozen=True)
class _Map:
    types: dict[str, str]
    texts: dict[str, str]
    targets: dict[str, list[str]]
    sources: dict[str, list[str]]

    def of_type(self, *types: str) -> list[str]:
        return sorted((node for node, kind in self.types.items() if kind in types), key=_numeric)

    def reached(self, node: str, through: str, kind: str) -> list[str]:
        steps = (step for step in self.targets[node] if self.types[step] == through)
        return [end for step in steps for end in self.targets[step] if self.types[end] == kind]


def _numeric(node: str) -> tuple[int, str]:
    return len(node), node


def read_aif(path: Path, mapping: LabelMapping) -> Document:
    graph = _read_map(path)
    order = _dialogue_order(graph)
    text, spans = lay_out((node, graph.texts[node]) for node in order)
    units = [Unit(node, graph.texts[node], (spans[node],)) for node in order]
    labels = {
        scheme: mapping.get(graph.texts[scheme].lower()) or mapping.get(kind.lower()) or _LABELS.get(kind, IGNORE)
        for scheme in graph.of_type(*_SCHEMES)
        for kind in [graph.types[scheme]]
    }
    links = [
        Link(premise, conclusion, label)
        for scheme, label in labels.items()
        for premise in graph.sources[scheme]
        for conclusion in graph.targets[scheme]
        if premise in spans and conclusion in spans
    ]
    kin = [_propositions_around(graph, scheme) for scheme in graph.of_type(*_SCHEMES)]
    return build_document(path.stem, text, units, links, kin)


def _read_map(path: Path) -> _Map:
    data = read_json(path)
    try:
        data = data.get("AIF") or data.get("aif") or data
        types = {str(node["nodeID"]): str(node["type"]).strip().upper() for node in data["nodes"]}
        texts = {str(node["nodeID"]): " ".join((node.get("text") or "").split()) for node in data["nodes"]}
        edges = [(str(edge["fromID"]), str(edge["toID"])) for edge in data["edges"]]
    except (AttributeError, KeyError, TypeError) as error:
        raise AriesError(
            f"{path}: not an AIF map ({error!r}). It needs nodes with nodeID, type and text, "
            "and edges with fromID and toID."
        ) from None
    for node in data["nodes"]:
        name = str(node["nodeID"])
        if (str(node["type"]).strip().upper(), " ".join((node.get("text") or "").split())) != (
            types[name],
            texts[name],
        ):
            raise AriesError(f"{path}, node {name}: two different nodes have this id. Give each its own.")
    for node, kind in types.items():
        if kind == "I" and not texts[node]:
            raise AriesError(f"{path}, node {node}: this I-node has no text. Give it one, or remove it.")
    graph = _Map(types, texts, defaultdict(list), defaultdict(list))
    for source, target in edges:
        if source not in types or target not in types:
            raise AriesError(f"{path}, edge {source} to {target}: a node is missing. Add it, or remove the edge.")
        graph.targets[source].append(target)
        graph.sources[target].append(source)
    return graph


def _propositions_around(graph: _Map, scheme: str) -> set[str]:
    """The I-nodes at a scheme node, at any scheme that it undercuts, and in any locution that it touches."""
    found: set[str] = set()
    waiting, seen = [scheme], {scheme}
    while waiting:
        current = waiting.pop()
        for node in graph.sources[current] + graph.targets[current]:
            if graph.types[node] == "I":
                found.add(node)
            elif graph.types[node] == "L":
                found.update(graph.reached(node, "YA", "I"))
            elif graph.types[node] in _SCHEMES and node in graph.targets[current] and node not in seen:
                seen.add(node)
                waiting.append(node)
    return found


def _dialogue_order(graph: _Map) -> list[str]:
    """I-nodes in the order of the locutions that voice them. Those that none voices come last."""
    locutions = graph.of_type("L")
    following = {node: graph.reached(node, "TA", "L") for node in locutions}
    in_dialogue = {node for start, ends in following.items() if ends for node in (start, *ends)}
    # Reported speech has no transitions of its own, and stands where its report does.
    quoted = {node: [q for q in graph.reached(node, "YA", "L") if q not in in_dialogue] for node in locutions}
    all_quoted = {node for nodes in quoted.values() for node in nodes}
    turns = _topological([node for node in locutions if node not in all_quoted], following)

    order: list[str] = []
    seen: set[str] = set()
    waiting = turns[::-1]
    while waiting:
        if (locution := waiting.pop()) not in seen:
            seen.add(locution)
            order += sorted(graph.reached(locution, "YA", "I"), key=_numeric)
            waiting += sorted(quoted[locution], key=_numeric, reverse=True)
    return list(dict.fromkeys(order + graph.of_type("I")))


def _topological(nodes: list[str], following: dict[str, list[str]]) -> list[str]:
    """Ties go to the lowest id, and so does the way into a cycle. graphlib can do neither."""
    blockers = Counter(later for node in nodes for later in following[node])
    ready = [_numeric(node) for node in nodes if not blockers[node]]
    placed: dict[str, None] = {}
    unplaced = (node for node in nodes if node not in placed)
    while len(placed) < len(nodes):
        node = heapq.heappop(ready)[1] if ready else next(unplaced)
        placed[node] = None
        for later in following[node]:
            blockers[later] -= 1
            if not blockers[later] and later not in placed:
                heapq.heappush(ready, _numeric(later))
    return list(placed)
