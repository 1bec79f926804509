"""Text to token ids, with a user's text never read as a control token."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from aries_lib.pretrained import DECODER
from aries_lib.pretrained.checkpoints import Checkpoint


@dataclass(frozen=True)
class Tokens:
    """A text's token ids, and the characters at which each token starts and ends."""

    ids: list[int]
    offsets: list[tuple[int, int]]


def tokenize(tokenizer: Any, texts: Iterable[str]) -> dict[str, Tokens]:
    """Each distinct text's tokens, of which there is at least one."""
    distinct = list(dict.fromkeys(texts))
    if not distinct:
        return {}
    encoded = tokenizer(
        distinct,
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        verbose=False,
    )
    control = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    found = {}
    for text, ids, offsets in zip(distinct, encoded["input_ids"], encoded["offset_mapping"], strict=True):
        if not ids:
            ids, offsets = [tokenizer.unk_token_id or 0], [(0, len(text))]
        elif control.intersection(ids):
            # T5's vocabulary spells "</s>" as its end token even when told not to.
            spelt = [
                (piece, offset)
                for token, offset in zip(ids, offsets, strict=True)
                for piece in (_spell(tokenizer, token) if token in control else [token])
            ]
            ids, offsets = [piece for piece, _ in spelt], [offset for _, offset in spelt]
        found[text] = Tokens(ids, offsets)
    return found


def _spell(tokenizer: Any, token: int) -> list[int]:
    """A control token's name, as a token for each of its characters."""
    characters = list(tokenizer.convert_ids_to_tokens(token))
    return list(tokenizer.convert_tokens_to_ids(characters))


@dataclass(frozen=True)
class Template:
    """The control tokens before, between and after two texts."""

    before: list[int]
    between: list[int]
    after: list[int]

    def __len__(self) -> int:
        return len(self.before) + len(self.between) + len(self.after)

    def join(self, first: list[int], second: list[int]) -> list[int]:
        return [*self.before, *first, *self.between, *second, *self.after]

    def alone(self, ids: list[int], max_tokens: int) -> list[int]:
        """One text between its control tokens, cut at its end if need be."""
        return [*self.before, *ids][: max_tokens - len(self.after)] + self.after


def pair_template(checkpoint: Checkpoint, line_breaks: bool = False) -> Template:
    """A decoder has no separator. It gets its end token, which to GPT-2 starts a new document, or `line_breaks`."""
    tokenizer = checkpoint.tokenizer
    probe = tokenizer("a", "a")
    ids, sides = probe["input_ids"], probe.sequence_ids()
    first = [place for place, side in enumerate(sides) if side == 0]
    second = [place for place, side in enumerate(sides) if side == 1]
    before = ids[: first[0]]
    between = ids[first[-1] + 1 : second[0]]
    after = ids[second[-1] + 1 :]
    if checkpoint.architecture == DECODER:
        # A causal model is pooled at a closing token of its own, which has read both texts.
        separator = tokenize(tokenizer, ["\n"])["\n"].ids if line_breaks else [tokenizer.eos_token_id]
        return Template(before, between or separator, after or separator)
    return Template(before, between, after)


def shorten(first: list[int], second: list[int], room: int) -> tuple[list[int], list[int]]:
    """Cut the end of the longer text first."""
    kept = min(len(first), max(room - len(second), room // 2))
    return first[:kept], second[: room - kept]
