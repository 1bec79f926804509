"""The shape that every experiment has. A study subclasses what is here, and `aries_lib.study` runs it."""

from aries_lib.experiment.parameters import BaseSettings, RunParameters
from aries_lib.experiment.profile import GridPoint, PlannedRun, ProfilePart, ProfileSystem
from aries_lib.experiment.record import BaseRecord, ScoredSet
from aries_lib.experiment.run import BaseRun
from aries_lib.experiment.study import Study, Task

__all__ = [
    "BaseRecord",
    "BaseRun",
    "BaseSettings",
    "GridPoint",
    "PlannedRun",
    "ProfilePart",
    "ProfileSystem",
    "RunParameters",
    "ScoredSet",
    "Study",
    "Task",
]
