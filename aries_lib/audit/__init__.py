"""What a reported score is made of, and what is left of it in whole documents. Only a neural reader imports torch."""

from aries_lib.audit.conditions import condition_pairs
from aries_lib.audit.readers import fit_reader
from aries_lib.audit.settings import AuditSettings

__all__ = ["AuditSettings", "condition_pairs", "fit_reader"]
