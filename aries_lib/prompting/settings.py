"""What decides the result of a prompted model."""

from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from aries_lib.errors import AriesError
from aries_lib.experiment import BaseSettings
from aries_lib.relations.runs import Cap

PROMPT = "prompt"
KEY_VARIABLE = "ARIES_API_KEY"


class PromptSettings(BaseSettings):
    """The settings of the `prompt` task."""

    implied: ClassVar[Mapping[str, Any]] = {
        "prompt": "relation",
        "address": "",
        "shots": 0,
        "answer_tokens": 16,
        "dev_pairs": 200,
    }

    prompt: str = Field("relation", description="a built-in prompt's name, or the path of a prompt file")
    address: str = Field("", description="an OpenAI-compatible server; without one, the model runs here")
    shots: int = Field(0, ge=0, le=50, description="solved examples of each label, from the training pairs")
    answer_tokens: int = Field(16, ge=1, description="the longest answer, with any thinking before it")
    dev_pairs: Cap = Field(200, description="development pairs to score")

    @field_validator("address", mode="before")
    @classmethod
    def _holds_no_key(cls, address: Any) -> str:
        """The address goes into the record. These errors are not pydantic's, which would repeat it."""
        parts = urlsplit(str(address))
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise AriesError(f"The address may have no password and no query. Put a key in {KEY_VARIABLE}.")
        if address and (parts.scheme not in ("http", "https") or not parts.hostname):
            raise AriesError("The address must start with http:// or https://, as http://localhost:8000/v1 does.")
        return str(address).rstrip("/")
