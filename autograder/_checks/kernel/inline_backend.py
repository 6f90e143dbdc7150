"""A matplotlib backend that forgets a figure once it is shown, as Jupyter's does. It draws none."""

from matplotlib._pylab_helpers import Gcf
from matplotlib.backends.backend_agg import FigureCanvasAgg

NAME = f"module://{__name__}"
FigureCanvas = FigureCanvasAgg


def show(*_: object, **__: object) -> None:
    Gcf.figs.clear()
