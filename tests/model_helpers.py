"""What the tests of the model code share. It is apart from helpers.py because it imports torch."""

import pytest
import torch

from aries_lib.relations import load_pairs

DATA = load_pairs("sample-town")
FEW = DATA.part("train").groupby("label").head(3)
SHORTCUTS = {"bfloat16": True, "length_buckets": True, "dropout": False, "frozen_layers": 1, "short_decoder": True}
NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
