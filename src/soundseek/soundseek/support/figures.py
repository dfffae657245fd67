"""Write a matplotlib figure, whole or not at all."""

from pathlib import Path

from matplotlib.figure import Figure

from soundseek.support.files import replacing


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=100)
