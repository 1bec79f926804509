"""One system for many corpora, and for corpora that it has not seen. Importing this package does not import torch."""

from aries_lib.transfer.settings import TransferSettings
from aries_lib.transfer.system import fit_transfer

__all__ = ["TransferSettings", "fit_transfer"]
