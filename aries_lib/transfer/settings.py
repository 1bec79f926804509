"""How many pairs the transferring system uses, and its second model."""

from pydantic import BaseModel, ConfigDict, Field

POOLED, LEFT_OUT = "pooled", "left-out"


class TransferSettings(BaseModel):
    """A run's identity leaves out the settings that are at their default, so a default may never change."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    train_pairs: int = Field(1500, ge=10, description="training pairs of each corpus, at most")
    dev_pairs: int = Field(600, ge=1, description="development pairs of each training corpus, at most")
    sentence_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2", description="the frozen encoder that says how alike two units are"
    )
