"""Profiles, runs and their records. Importing this package does not import torch."""

from aries_lib.study.external import evaluate_system
from aries_lib.study.records import (
    Record,
    TaggingRecord,
    Trial,
    TrialRecord,
    load_records,
    load_tagging_records,
    load_trial_records,
)
from aries_lib.study.run import Run, start_run
from aries_lib.study.tagging_run import TaggingRun
from aries_lib.study.trial_run import TrialRun

__all__ = [
    "Record",
    "Run",
    "TaggingRecord",
    "TaggingRun",
    "Trial",
    "TrialRecord",
    "TrialRun",
    "evaluate_system",
    "load_records",
    "load_tagging_records",
    "load_trial_records",
    "start_run",
]
