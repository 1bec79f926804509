"""Profiles, runs and their records, for every study in the registry. Importing this package does not import torch.

This file also hands on the public names of the built-in studies. The package's other modules know no study by name.
"""

from pathlib import Path

from aries_lib.audit.runs import AuditRecord
from aries_lib.components.runs import TaggingRecord, TaggingRun
from aries_lib.relations.runs import Record, Run
from aries_lib.relations.trials import Trial, TrialRecord, TrialRun
from aries_lib.studies import AuditStudy, ComponentStudy, RelationStudy, TransferStudy
from aries_lib.study.external import evaluate_system
from aries_lib.study.records import all_records, records_of
from aries_lib.study.resolver import start_run
from aries_lib.transfer.runs import TransferRecord

__all__ = [
    "Record",
    "Run",
    "TaggingRecord",
    "TaggingRun",
    "Trial",
    "TrialRecord",
    "TrialRun",
    "all_records",
    "evaluate_system",
    "load_records",
    "load_tagging_records",
    "load_trial_records",
    "start_run",
]


def load_records(results: str | Path | None = None) -> list[Record]:
    """Read the records of the runs on pairs.

    Args:
        results: The folder that `aries run` wrote to. By default, that of the published records.

    Returns:
        A record for each place in a table. Of two for one place, it is the later.

    Example:
        >>> record = load_records()[0]
        >>> record.parameters.study, record.evaluation(record.parameters.train).subset
        ('relations', 'test')
    """
    return records_of(RelationStudy.name, Record, results)


def load_tagging_records(results: str | Path | None = None) -> list[TaggingRecord]:
    """Read the taggers' records.

    Args:
        results: As for `load_records`.

    Returns:
        A record for each place in a table.

    Example:
        >>> sorted({record.parameters.task for record in load_tagging_records()})
        ['finetune', 'mtl', 'nudge', 'stl']
    """
    return records_of(ComponentStudy.name, TaggingRecord, results)


def load_trial_records(results: str | Path | None = None) -> list[AuditRecord | TransferRecord]:
    """Read the records of the audit and of the transfer study.

    Args:
        results: As for `load_records`.

    Returns:
        A `TrialRecord` for each place in a table. Those of the task `audit` come first.

    Example:
        >>> load_trial_records()[0].trial("pair-split").name
        'pair-split'
    """
    return [
        *sorted(records_of(AuditStudy.name, AuditRecord, results), key=lambda record: record.parameters.task),
        *records_of(TransferStudy.name, TransferRecord, results),
    ]
