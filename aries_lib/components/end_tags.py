"""E tags, for the last word of a span of several. They exist only inside a tagger, which takes and gives IOB2."""

from collections.abc import Sequence

# The tags that go on with a span.
CONTINUING = "IE"


def end_tags(tags: Sequence[str]) -> list[str]:
    """One for each type in a set of tags."""
    return ["E" + tag[1:] for tag in tags if tag[0] == "B"]


def with_ends(tags: Sequence[str]) -> list[str]:
    following = [*tags[1:], "O"]
    return [
        "E" + tag[1:] if tag[0] == "I" and after[0] != "I" else tag for tag, after in zip(tags, following, strict=False)
    ]


def without_ends(tags: Sequence[str]) -> list[str]:
    return ["I" + tag[1:] if tag[0] == "E" else tag for tag in tags]
