"""Language models that are asked for a label in words, and not trained. Importing this does not import torch."""

from aries_lib.prompting.prompt import Prompt, load_prompt
from aries_lib.prompting.settings import PromptSettings
from aries_lib.prompting.system import PromptedSystem, prompted_system

__all__ = ["Prompt", "PromptSettings", "PromptedSystem", "load_prompt", "prompted_system"]
