"""The book's Sphinx extension: findings that need their records, and equations that need no script."""

from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from book._code.not_run import NOT_RUN


class FindingDirective(SphinxDirective):
    """Sentences about results, with their values in `eval` roles.

    A paragraph in which any value was not run says only that, after its question in bold if it has one.
    """

    has_content = True

    def run(self) -> list[nodes.Node]:
        passage = nodes.container(classes=["study-finding"])
        self.state.nested_parse(self.content, self.content_offset, passage)
        for paragraph in list(passage.findall(nodes.paragraph)):
            if any(value.astext() == NOT_RUN for value in paragraph.findall(nodes.inline)):
                question = [child for child in paragraph.children if isinstance(child, nodes.strong)]
                paragraph[:] = [*question, nodes.Text(" This was not run in full.")]
        return [passage]


def _inline_mathml(translator: Any, node: nodes.math) -> None:
    translator.body.append(convert(node.astext()))
    raise nodes.SkipNode


def _block_mathml(translator: Any, node: nodes.math_block) -> None:
    translator.body.append(f'<div class="study-math" tabindex="0">{convert(node.astext(), display="block")}</div>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("finding", FindingDirective)
    # A browser shows MathML with no script and no network.
    app.add_html_math_renderer("mathml", (_inline_mathml, None), (_block_mathml, None))
    return {"parallel_read_safe": True}
