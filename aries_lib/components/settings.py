"""How a tagger is built and trained."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from aries_lib.errors import unknown_choice
from aries_lib.experiment.parameters import BaseSettings

STL, MTL, FINETUNE, NUDGE = "stl", "mtl", "finetune", "nudge"
EMBEDDINGS = CHARS, GLOVE, ELMO, BERT = "chars", "glove", "elmo", "bert"


class TaggerSettings(BaseSettings):
    """How a tagger is built and trained. The page on profiles and notebooks lists the fields.

    Example:
        >>> TaggerSettings(epochs=5).hidden
        200
    """

    implied: ClassVar[Mapping[str, Any]] = {
        "epochs": 40,
        "learning_rate": 1e-3,
        "warmup": 0.05,
        "batch_words": 1000,
        "piece_words": 600,
        "clip_norm": 5.0,
        "dropout": 0.5,
        "end_tags": False,
        "inside_weight": 1.0,
        "span_threshold": 0.0,
        "by_sentence": False,
        "patience": 0,
        "hidden": 200,
        "bert_model": "google-bert/bert-base-uncased",
        "max_tokens": 512,
        "head_learning_rate": 3e-3,
        "frozen_layers": 0,
        "bfloat16": False,
    }

    epochs: int = Field(40, ge=1, description="passes over the training words; the best on development is kept")
    learning_rate: float = Field(1e-3, gt=0, description="Adam's peak rate")
    warmup: float = Field(0.05, ge=0, le=1, description="share of the steps over which the rate rises, before it falls")
    batch_words: int = Field(1000, ge=1, description="words in a step, padding included")
    piece_words: int = Field(600, ge=8, description="a longer training passage is cut, between spans where it can be")
    clip_norm: float = Field(5.0, gt=0, description="largest norm of the gradient")
    dropout: float = Field(0.5, ge=0, lt=1, description="before, between and after the LSTM layers, or before the head")
    end_tags: bool = Field(False, description="the CRF has a tag of its own for a span's last word")
    inside_weight: float = Field(1, gt=0, description="what a word's scores for I and O are multiplied by")
    span_threshold: float = Field(
        0, ge=0, lt=1, description="predict the spans that are more probable than this; with 0, the best whole sequence"
    )
    by_sentence: bool = Field(False, description="read each sentence alone, so that no span runs past its end")
    patience: int = Field(
        0, ge=0, description="stop after this many epochs without a better development score; 0 never"
    )

    hidden: int = Field(200, ge=1, description="stl, mtl: units in each direction of each LSTM layer")
    bert_model: str = Field("google-bert/bert-base-uncased", description="stl, mtl: the frozen encoder called bert")

    max_tokens: int = Field(512, ge=16, description="finetune: tokens in one window")
    head_learning_rate: float = Field(3e-3, gt=0, description="finetune: the peak rate of the head and its CRF")
    frozen_layers: int = Field(0, ge=0, description="finetune: do not train the embeddings and this many lower layers")
    bfloat16: bool = Field(False, description="finetune: compute in bfloat16 where the hardware has it")


def embeddings_of(rung: str) -> list[str]:
    """A rung of the ladder is named by its embeddings, as in chars+glove."""
    parts = rung.split("+")
    for part in parts:
        if part not in EMBEDDINGS:
            raise unknown_choice("embedding", part, EMBEDDINGS)
    return [name for name in EMBEDDINGS if name in parts]
