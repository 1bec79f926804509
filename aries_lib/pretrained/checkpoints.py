"""Finding a pretrained model by hub name or folder."""

import copy
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

from aries_lib.errors import AriesError
from aries_lib.io.reading import files_digest
from aries_lib.pretrained import DECODER, ENCODER, ENCODER_DECODER

_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json")
# For a model that states no limit. Attention's memory grows with the square of the length, so there must be one.
_MOST_TOKENS = 4096


@dataclass(frozen=True)
class Checkpoint:
    name: str
    architecture: str
    revision: str | None
    config: Any
    tokenizer: Any

    @cached_property
    def max_tokens(self) -> int:
        """The most tokens that the model can read, control tokens included."""
        limits = []
        if self.tokenizer.model_max_length < transformers.tokenization_utils_base.LARGE_INTEGER:  # else a placeholder
            limits.append(self.tokenizer.model_max_length)
        positions = getattr(self.config, "max_position_embeddings", None) or 0
        if positions > 0:
            limits.append(positions - self._reserved_positions())
        return int(min(limits, default=_MOST_TOKENS))

    def require_length(self, max_tokens: int) -> None:
        if max_tokens > self.max_tokens:
            raise AriesError(f"max_tokens is {max_tokens}, but {self.name} reads {self.max_tokens}. Lower it.")

    def _reserved_positions(self) -> int:
        """RoBERTa and its kin count positions from after their padding's, so 514 positions serve 512 tokens."""
        with torch.random.fork_rng([]), torch.device("meta"):  # an outline of the model, without weights
            outline = AutoModel.from_config(copy.deepcopy(self.config))
        table = getattr(getattr(outline, "embeddings", None), "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        return 0 if padding is None else int(padding) + 1


def load_checkpoint(name: str) -> Checkpoint:
    """The configuration and the tokenizer. Weights are loaded by the model."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config, tokenizer = from_pretrained(AutoConfig, name), from_pretrained(AutoTokenizer, name)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise AriesError(f"{name} holds no tokenizer. Save the model's tokenizer there too, with save_pretrained.")
    if config.is_encoder_decoder:
        architecture = ENCODER_DECODER
    else:
        architecture = ENCODER if config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES else DECODER
    return Checkpoint(name, architecture, _revision(name), config, tokenizer)


def weights_identity(checkpoint: Checkpoint) -> str:
    """The model's name, with its hub revision or a digest of its folder."""
    folder = Path(checkpoint.name)
    return f"{folder.name} {checkpoint.revision or files_digest(*sorted(filter(Path.is_file, folder.glob('*'))))}"


def from_pretrained(kind: Any, name: str, **options: Any) -> Any:
    """From the cache where possible, so that a study keeps one revision and runs offline."""
    try:
        # Offline and without a vocabulary, transformers makes an empty tokenizer and does not fail.
        if any(_cached(name, file) for file in _VOCABULARIES):
            with suppress(OSError):  # the weights are not cached yet
                return kind.from_pretrained(name, local_files_only=True, **options)
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise AriesError(
            f"Cannot load the model {name!r}: {str(error).splitlines()[0]} Give a name on huggingface.co, "
            "with a network the first time, or a folder written by save_pretrained."
        ) from None


def _cached(name: str, file: str) -> Path | None:
    try:
        found = try_to_load_from_cache(name, file)
    except ValueError:
        return None
    return Path(found) if isinstance(found, str) else None


def _revision(name: str) -> str | None:
    cached = None if Path(name).is_dir() else _cached(name, "config.json")
    return cached.parent.name if cached else None
