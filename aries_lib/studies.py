"""The registry of studies. A new kind of experiment is one more line in it."""

from typing import Any

from aries_lib.audit.study import AuditStudy
from aries_lib.components.study import ComponentStudy
from aries_lib.errors import unknown_choice
from aries_lib.experiment import Study
from aries_lib.prompting.study import PromptingStudy
from aries_lib.relations.study import RelationStudy
from aries_lib.structures.study import StructureStudy
from aries_lib.transfer.study import TransferStudy

STUDIES: dict[str, Study[Any, Any]] = {
    RelationStudy.name: RelationStudy(),
    ComponentStudy.name: ComponentStudy(),
    AuditStudy.name: AuditStudy(),
    TransferStudy.name: TransferStudy(),
    PromptingStudy.name: PromptingStudy(),
    StructureStudy.name: StructureStudy(),
}


def studies_by_task() -> dict[str, Study[Any, Any]]:
    return {task: study for study in STUDIES.values() for task in study.tasks}


def study_of(task: str) -> Study[Any, Any]:
    if task not in (studies := studies_by_task()):
        raise unknown_choice("task", task, studies)
    return studies[task]
