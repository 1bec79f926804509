"""How nbval compares the labs' outputs."""

import pytest


def pytest_collectstart(collector: pytest.Collector) -> None:
    """Warnings and progress bars go to stderr, and come and go with the dependencies' versions."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("stderr",)
