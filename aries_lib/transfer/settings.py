"""How many pairs the transferring system uses, and its second model."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from aries_lib.experiment.parameters import BaseSettings

POOLED, LEFT_OUT = "pooled", "left-out"


class TransferSettings(BaseSettings):
    """How many pairs the transferring system uses, and its second model.

    The page on profiles and notebooks lists the fields.

    Example:
        >>> TransferSettings(train_pairs=500).dev_pairs
        600
    """

    implied: ClassVar[Mapping[str, Any]] = {
        "train_pairs": 1500,
        "dev_pairs": 600,
        "sentence_model": "sentence-transformers/all-MiniLM-L6-v2",
    }

    train_pairs: int = Field(1500, ge=10, description="training pairs of each corpus, at most")
    dev_pairs: int = Field(600, ge=1, description="development pairs of each training corpus, at most")
    sentence_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="the frozen encoder that says how alike two units are"
    )
