"""A picture of each system's scores by training and test corpus."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import numpy as np
from matplotlib.figure import Figure

from aries_lib.comparing.systems import Place, System
from aries_lib.figures.heatmap import draw_heatmap
from aries_lib.io.writing import replacing
from aries_lib.names import distinct_names, metric_name

_MOST_ACROSS = 3


def write_heatmaps(path: Path, systems: Sequence[System], corpora: Sequence[str], metric: str) -> None:
    """A system with no cross-dataset cells has only a diagonal."""
    across = min(len(systems), _MOST_ACROSS)
    down = -(-len(systems) // across)
    side = 2 + 0.45 * len(corpora)
    figure = Figure(figsize=(side * across + 1, side * down), layout="constrained")
    names = list(distinct_names(corpora).values())
    for number, system in enumerate(systems, 1):
        places = [[Place(test, "test", "" if train == test else train) for test in corpora] for train in corpora]
        cells = [[[result.evaluation for result in system.results(place)] for place in row] for row in places]
        scores = [[mean(seed.score(metric) for seed in seeds) if seeds else np.nan for seeds in row] for row in cells]
        stars = [[any(seed.collapsed for seed in seeds) for seeds in row] for row in cells]
        axes = figure.add_subplot(down, across, number)
        mesh = draw_heatmap(axes, np.array(scores), np.array(stars), names, system.name, missing="")
    figure.colorbar(mesh, ax=figure.axes, label=f"{metric_name(metric)} (%); * related against neutral only")
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=200)
