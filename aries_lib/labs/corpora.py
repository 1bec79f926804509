"""The corpora of a lab: openly licensed ones where they are present, and else the built-in sample."""

from aries_lib.corpora.registry import CORPORA, SAMPLES, TAGGED
from aries_lib.corpora.store import is_missing
from aries_lib.corpora.tagged import is_tagged_missing


def lab_corpora(*wanted: str) -> list[str]:
    """The wanted names if all are there, and else as many of the sample's. It prints which."""
    if any(is_missing(name) or is_tagged_missing(name) for name in wanted):
        print(
            "Using the built-in sample, which is model-written, model-labelled and tiny: no score on it is a finding.\n"
            f"For real data, run `aries data fetch {' '.join(wanted)}` and start again."
        )
        return list(SAMPLES[: len(wanted)])
    for name in wanted:
        print(f"Using {name}, labelled by {(CORPORA.get(name) or TAGGED[name]).credit}.")
    return list(wanted)
