"""What each profile plans, how much of it has a record, and on which hardware."""

from collections import defaultdict
from collections.abc import Sequence

from aries_lib.experiment import BaseRecord
from aries_lib.names import short_name
from aries_lib.relations.settings import BASELINE
from aries_lib.study.profiles import expand, load_profile
from book._code.markup import NOT_RUN, Cell, Paragraph, Row, Table


def _machine(record: BaseRecord) -> str:
    device = record.hardware.get("device", "cpu")
    parts = record.hardware["processor"] if device == "cpu" else device, record.model.get("precision")
    return ", ".join(str(part) for part in parts if part)


def _cost(records: Sequence[BaseRecord]) -> list[str]:
    if not records:
        return [""] * 3
    return [
        f"{sum(own.seconds for own in records) / 60:.0f}",
        f"{max(float(own.hardware['peak_memory_gb'] or 0) for own in records):.1f}",
        "; ".join(sorted(set(map(_machine, records)))),
    ]


_COST_HEADER = ["minutes", "GB", "hardware"]
_COST_NOTE = "Minutes are summed over runs, which may have shared the machine. GB is the largest peak of one run."


def status_table(records: Sequence[BaseRecord], profile: str, study: str) -> Table:
    by_slot = {record.parameters.slot: record for record in records}
    planned = defaultdict(list)
    for own in (run.parameters for run in expand(load_profile(profile)) if run.parameters.study == study):
        planned[own.task, "" if own.task == BASELINE else own.model].append(by_slot.get(own.slot))
    rows: list[Row] = []
    for (task, model), wanted in planned.items():
        done = [record for record in wanted if record]
        state = Cell(f"{len(done)} of {len(wanted)}") if done else Cell(NOT_RUN, f"0 of {len(wanted)}")
        rows.append([Cell(task, short_name(model)), state, *_cost(done)])
    caption = f"{study.capitalize()}, {profile} profile. {_COST_NOTE}"
    return Table(caption, ["system", "runs", *_COST_HEADER], rows, prose=True, name=f"status-{study}-{profile}")


def runs_table(records: Sequence[BaseRecord]) -> Table:
    groups = defaultdict(list)
    for record in records:
        own = record.parameters
        groups[own.label, own.task, "" if own.task == BASELINE else short_name(own.model)].append(record)
    rows: list[Row] = [
        [label, Cell(task, model), str(len(own)), *_cost(own)] for (label, task, model), own in groups.items()
    ]
    return Table(_COST_NOTE, ["profile", "system", "runs", *_COST_HEADER], rows, prose=True, name="runs")


def versions_table(records: Sequence[BaseRecord]) -> Table | Paragraph:
    if not records:
        return Paragraph("There are no records.")
    seen = defaultdict(set)
    for record in records:
        for name, version in record.versions.items():
            if name != "commit":
                seen[name].add(version)
        if revision := record.model.get("revision"):
            seen[record.parameters.model].add(str(revision)[:10])
    rows: list[Row] = [[name, ", ".join(sorted(own))] for name, own in seen.items()]
    return Table("Each record also names its commit.", ["library or model", "version"], rows, True, "versions")
