"""From the parameters of an audit's or a transfer's notebook to its run."""

from collections.abc import Mapping, Sequence
from typing import Any

from aries_lib.audit.settings import AUDIT, STRUCTURE, TFIDF
from aries_lib.corpora.store import check_source
from aries_lib.errors import AriesError
from aries_lib.names import short_name
from aries_lib.study.grid import applicable, trial_folds
from aries_lib.study.parameters import STUDY_OF, AuditParameters, TransferParameters
from aries_lib.study.profile_schema import AuditSystem, TransferSystem
from aries_lib.study.profiles import load_profile
from aries_lib.study.variants import systems_for, with_given_settings
from aries_lib.transfer.settings import LEFT_OUT, POOLED
from aries_lib.validation import listed

_CAPS = ("train_pairs", "dev_pairs")
_OWN = {
    AUDIT: ("seed", *_CAPS, "test_pairs", "conditions"),
    STRUCTURE: ("seed", *_CAPS, "test_pairs"),
    **dict.fromkeys((POOLED, LEFT_OUT), ("tests", *_CAPS, "sentence_model")),
}


def trial_parameter_names(task: str) -> tuple[str, ...]:
    return "profile", "model", "variant", "train", *_OWN[task], "results", "device"


def resolve_trial(task: str, given: Mapping[str, Any]) -> AuditParameters | TransferParameters:
    """Fill in from the profile whatever was not given. A departure from it is named in `variant`."""
    profile = load_profile(str(given.get("profile", "quick")))
    part = profile.parts.get(STUDY_OF[task])
    listed_systems: Sequence[AuditSystem | TransferSystem] = part.systems if part else ()
    systems = systems_for(profile.name, listed_systems, task, given)
    assert part is not None
    model = str(given.get("model", systems[0].model))
    if model == TFIDF and task in (POOLED, LEFT_OUT):
        raise AriesError(f"{task} needs a pretrained model. Try {systems[0].model}.")
    # A model that the profile lacks borrows the settings of its first.
    borrowed = systems[0].model_copy(update={"model": model})
    system = next((own for own in systems if model in (own.model, short_name(own.model))), borrowed)

    train, tests = trial_folds(part, system)[0]
    if task in (AUDIT, STRUCTURE):
        train = tests = (str(given.get("train", train[0])),)
    else:
        tests_follow_train = tests == train
        if "train" in given:
            train = listed(given["train"])
        if "tests" in given:
            tests = listed(given["tests"])
        elif tests_follow_train:
            tests = train
        if task == LEFT_OUT and "train" not in given:
            train = tuple(name for name in system.corpora or part.corpora if name not in tests)
    for key in (key for key, names in (("train", train), ("tests", tests)) if not names):
        raise AriesError(f"{key} names no corpus. Give at least one, with commas between several.")
    for name in (*train, *tests):
        check_source(name)
        if not applicable([name], task, model):
            raise AriesError(f"{name} has no positions, which {task} needs. Choose another corpus.")
        if task == LEFT_OUT and name in train and name in tests:
            raise AriesError(f"{name} cannot be both trained on and left out. Take it out of train or of tests.")

    plain = profile.trial_parameters(system, train, tests, given.get("seed", part.seeds[0]))
    return with_given_settings(plain, given)
