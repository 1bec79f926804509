"""From a tagging notebook's parameters to its run."""

from collections.abc import Mapping
from typing import Any

from aries_lib.components.settings import FINETUNE, MTL, NUDGE, STL, TaggerSettings, embeddings_of
from aries_lib.corpora.tagged import check_tagged_source
from aries_lib.errors import AriesError, unknown_choice
from aries_lib.names import short_name
from aries_lib.study.parameters import TaggingParameters
from aries_lib.study.profiles import load_profile
from aries_lib.study.variants import systems_for, with_given_settings
from aries_lib.validation import listed

_SHARED = ("profile", "model", "variant", "train", "size", "seed", "results")
# The settings that only one kind of tagger reads.
_BILSTM = ("hidden", "bert_model")
_FINETUNE = ("max_tokens", "head_learning_rate", "frozen_layers", "bfloat16")


def tagging_parameter_names(task: str) -> tuple[str, ...]:
    if task == NUDGE:
        return tuple(name for name in _SHARED if name != "variant")
    unread = _BILSTM if task == FINETUNE else _FINETUNE
    return (*_SHARED, "device", *(name for name in TaggerSettings.model_fields if name not in unread))


def resolve_tagging(task: str, given: Mapping[str, Any]) -> TaggingParameters:
    """Fill in from the profile whatever was not given. A departure from it is named in `variant`."""
    profile = load_profile(str(given.get("profile", "quick")))
    part = profile.components
    systems = systems_for(profile.name, part.systems if part else (), task, given)
    assert part is not None

    model = str(given.get("model", systems[0].model))
    model = next((own.model for own in systems if model == short_name(own.model)), model)
    if task in (STL, MTL):
        model = "+".join(embeddings_of(model))
    elif task == NUDGE and model != systems[0].model:
        raise unknown_choice("model", model, [systems[0].model])
    # A model that the profile lacks borrows the settings of its first.
    systems = [system for system in systems if system.model == model] or systems

    corpora = systems[0].corpora or part.corpora
    if (train := given.get("train")) is not None:
        # A path for one corpus may have a comma in it.
        corpora = listed(train if task == MTL or isinstance(train, list | tuple) else [train])
    if not corpora:
        raise AriesError("train names no corpus. Give a name or a path, or leave train out.")
    corpora = corpora if task == MTL else corpora[:1]
    for name in corpora:
        check_tagged_source(name)
    systems = [system for system in systems if corpora[0] in (system.corpora or part.corpora)] or systems
    size = str(given.get("size", (systems[0].sizes or part.sizes)[-1]))
    system = next((own for own in systems if size in (own.sizes or part.sizes)), systems[0])

    seed = given.get("seed", (system.seeds or part.seeds)[0])
    plain = profile.tagging_parameters(system.model_copy(update={"model": model}), corpora, size, seed)
    return with_given_settings(plain, given)
