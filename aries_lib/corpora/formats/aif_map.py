"""An AIF or xAIF file as a graph, and the order of its dialogue.

I-nodes are propositions, and so are EN-nodes, which were left unsaid. RA, CA, MA and PA are the schemes that relate
them. L-nodes are locutions: a TA-node leads from one to the next, and a YA-node to the proposition that it voices.
"""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aries_lib.errors import AriesError
from aries_lib.io.reading import read_json

SCHEMES = ("RA", "CA", "MA", "PA")


@dataclass
class ArgumentMap:
    """`aries predict` gives its nodes `offsets`, `kinds` and `confidences`. `source_text` is xAIF's own text."""

    path: Path
    source_text: str = ""
    types: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    offsets: dict[str, tuple[int, int]] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    confidences: dict[str, float] = field(default_factory=dict)
    targets: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    sources: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    skipped_edges: list[str] = field(default_factory=list)

    def of_type(self, *types: str) -> list[str]:
        return sorted((node for node, kind in self.types.items() if kind in types), key=_numeric)

    def reached(self, node: str, through: str, kind: str) -> list[str]:
        steps = (step for step in self.targets[node] if self.types[step] == through)
        return [end for step in steps for end in self.targets[step] if self.types[end] == kind]

    def has_dialogue(self) -> bool:
        """Whether locutions follow each other, and voice propositions."""
        locutions = self.of_type("L")
        has_turns = any(self.reached(node, "TA", "L") for node in locutions)
        return has_turns and any(self.reached(node, "YA", "I") for node in locutions)


def read_map(path: Path) -> ArgumentMap:
    content = read_json(path)
    try:
        graph = ArgumentMap(path, _source_text(content.get("text")))
        aif = content.get("AIF") or content.get("aif") or content
        for node in aif["nodes"]:
            _add_node(graph, node)
        edges = [(str(edge["fromID"]), str(edge["toID"])) for edge in aif["edges"]]
    except (AttributeError, KeyError, TypeError) as error:
        raise AriesError(
            f"{path}: not an AIF map ({error!r}). It needs nodes with nodeID, type and text, "
            "and edges with fromID and toID."
        ) from None
    for source, target in edges:
        if source in graph.types and target in graph.types:
            graph.targets[source].append(target)
            graph.sources[target].append(source)
        else:
            graph.skipped_edges.append(f"{source} to {target}")
    return graph


def _source_text(value: Any) -> str:
    text = value.get("txt") if isinstance(value, dict) else value
    return text if isinstance(text, str) else ""


def _add_node(graph: ArgumentMap, node: Any) -> None:
    name, kind = str(node["nodeID"]), str(node["type"]).strip().upper()
    kind = "I" if kind == "EN" else kind
    text = " ".join((node.get("text") or "").split())
    if name in graph.types and (graph.types[name], graph.texts[name]) != (kind, text):
        raise AriesError(f"{graph.path}, node {name}: two different nodes have this id. Give each its own.")
    if kind == "I" and not text:
        raise AriesError(f"{graph.path}, node {name}: this I-node has no text. Give it one, or remove it.")
    graph.types[name], graph.texts[name] = kind, text
    start, end = node.get("start"), node.get("end")
    if isinstance(start, int) and isinstance(end, int) and 0 <= start < end:
        graph.offsets[name] = (start, end)
    if isinstance(node.get("kind"), str):
        graph.kinds[name] = node["kind"].strip()
    if isinstance(node.get("confidence"), int | float):
        graph.confidences[name] = node["confidence"]


def _numeric(node: str) -> tuple[int, str]:
    return len(node), node


def dialogue_order(graph: ArgumentMap) -> list[str]:
    """I-nodes in the order of the locutions that voice them. Those that none voices come last."""
    locutions = graph.of_type("L")
    following = {node: graph.reached(node, "TA", "L") for node in locutions}
    in_dialogue = {node for start, ends in following.items() if ends for node in (start, *ends)}
    # Reported speech has no transitions of its own, and stands where its report does.
    quoted = {
        node: [quote for quote in graph.reached(node, "YA", "L") if quote not in in_dialogue] for node in locutions
    }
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
