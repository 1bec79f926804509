"""What a model reads for each pair, in the set-ups that read the pair alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from aries_lib.pretrained import ENCODER_DECODER
from aries_lib.pretrained.checkpoints import Checkpoint
from aries_lib.pretrained.tokens import pair_template, shorten, tokenize
from aries_lib.relations.settings import Settings

NO_TAG = -100
_DECODER_BUCKET_TOKENS = 4


@dataclass(frozen=True, eq=False)
class Example:
    """One pair as token ids. `second_start` is where the second text begins.

    `pooled` has the places of the two units, for tokcls. `targets` are the tags or the tokens to generate.
    """

    ids: list[int]
    second_start: int
    decoder_ids: list[int] | None = None
    pooled: tuple[Sequence[int], ...] = ()
    targets: list[int] | None = None

    def __len__(self) -> int:
        return len(self.ids) + len(self.decoder_ids or ())

    @property
    def bucket(self) -> tuple[int, int]:
        """Sorts examples so that neighbours pad little on both sides. A decoder's tokens cost the most."""
        return len(self.decoder_ids or ()) // _DECODER_BUCKET_TOKENS, len(self.ids)


def seqcls_examples(checkpoint: Checkpoint, pairs: pd.DataFrame, settings: Settings) -> list[Example]:
    """Premise, separator, conclusion."""
    tokens = tokenize(checkpoint.tokenizer, [*pairs["premise"], *pairs["conclusion"]])
    template = pair_template(checkpoint, settings.line_breaks)
    examples = []
    for premise, conclusion in zip(pairs["premise"], pairs["conclusion"], strict=True):
        first, second = shorten(tokens[premise].ids, tokens[conclusion].ids, settings.max_tokens - len(template))
        ids, decoder_ids = template.join(first, second), None
        if checkpoint.architecture == ENCODER_DECODER:
            # As in T5ForSequenceClassification, the decoder reads the input again, shifted right.
            decoder_ids = [
                checkpoint.config.decoder_start_token_id,
                *([] if settings.short_decoder else ids[:-1]),
            ]
        examples.append(Example(ids, len(template.join(first, [])) - len(template.after), decoder_ids))
    return examples


def seqaln_examples(checkpoint: Checkpoint, pairs: pd.DataFrame, settings: Settings, training: bool) -> list[Example]:
    """The premise for the encoder and the conclusion for the decoder, with half of the tokens each."""
    tokens = tokenize(checkpoint.tokenizer, [*pairs["premise"], *pairs["conclusion"]])
    template, half = pair_template(checkpoint), settings.max_tokens // 2
    examples = []
    for premise, conclusion in zip(pairs["premise"], pairs["conclusion"], strict=True):
        ids = [*template.before, *tokens[premise].ids][: half - len(template.after)] + template.after
        second = tokens[conclusion].ids[: half - 1]
        targets = [*second, checkpoint.tokenizer.eos_token_id] if training and settings.generation_loss else None
        examples.append(Example(ids, len(ids), [checkpoint.config.decoder_start_token_id, *second], targets=targets))
    return examples
