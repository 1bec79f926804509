"""A mined document as AIF JSON, and as a page that needs nothing else."""

import json
from collections import defaultdict
from dataclasses import replace
from html import escape

from aries_lib.corpora import Document
from aries_lib.corpora.sharing import connected
from aries_lib.figures.graphs import argument_graph
from aries_lib.labels import CONFLICT
from aries_lib.mining.description import Description

_STYLE = """
:root { color-scheme: light dark; }
body { font: 1rem/1.6 sans-serif; margin: 2rem auto; max-width: 60rem; padding: 0 1rem; }
.text { line-height: 2; overflow-wrap: anywhere; white-space: pre-wrap; }
.graph { margin-bottom: 2rem; overflow-x: auto; }
mark { background: rgb(47 148 208 / 25%); border-radius: 3px; color: inherit; padding: 0.15em 0.3em; }
mark b { font-size: 0.65em; text-transform: uppercase; }
"""


def aif_json(document: Document) -> str:
    """An I-node also has its `kind`, and its `start` and `end` in the text, whose lines end in line feeds."""
    nodes: list[dict[str, object]] = [
        {"nodeID": unit.id, "type": "I", "text": unit.text, "kind": unit.kind, "start": start, "end": end}
        for unit in document.units
        for start, end in unit.spans
    ]
    edges: list[dict[str, str]] = []
    for link in document.links:
        scheme_id = str(len(nodes) + 1)
        kind, text = ("CA", "Default Conflict") if link.label == CONFLICT else ("RA", "Default Inference")
        nodes.append({"nodeID": scheme_id, "type": kind, "text": text})
        for source, target in ((link.premise, scheme_id), (scheme_id, link.conclusion)):
            edges.append({"edgeID": str(len(edges) + 1), "fromID": source, "toID": target})
    return json.dumps({"nodes": nodes, "edges": edges, "locutions": []}, ensure_ascii=False, indent=1) + "\n"


def _trees(document: Document) -> list[Document]:
    """The connected parts of the graph, in reading order."""
    groups = connected([(link.premise, link.conclusion) for link in document.links])
    links_by_group = defaultdict(list)
    for link, group in zip(document.links, groups, strict=True):
        links_by_group[group].append(link)
    trees = []
    for links in links_by_group.values():
        linked_ids = {name for link in links for name in (link.premise, link.conclusion)}
        units = tuple(unit for unit in document.units if unit.id in linked_ids)
        trees.append(replace(document, units=units, links=tuple(links)))
    return sorted(trees, key=lambda tree: tree.units[0].spans)


def _marked_text(document: Document) -> str:
    text = document.text or ""
    pieces, done = [], 0
    for unit in document.units:
        start, end = unit.spans[0]
        pieces.append(escape(text[done:start]))
        pieces.append(f"<mark><b>{escape(unit.kind)}</b> {escape(text[start:end])}</mark>")
        done = end
    return "".join(pieces) + escape(text[done:])


def graph_page(document: Document, description: Description, caution: str = "") -> str:
    """`caution` is a sentence on what the model could not read."""
    graphs = "".join(f'<div class="graph" tabindex="0">{argument_graph(tree)}</div>' for tree in _trees(document))
    scores = "".join(f"<li>{escape(line)}</li>" for line in description.score_lines())
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(document.id)}</title><style>{_STYLE}</style>
<h1>{escape(document.id)}</h1>
<p>Model-labelled, by a model trained on {escape(description.corpus)}. Check it before you rely on it.
{escape(caution)}</p>
<h2>Components</h2><p class="text">{_marked_text(document)}</p>
<h2>Argument graph</h2>{graphs or "<p>No link was found.</p>"}
<h2>The model's scores on its own corpus</h2><ul>{scores}</ul>
</html>
"""
