"""A Figure that keeps the package's style after the function that drew it has returned."""

from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from nlib.plotting.style import STYLE_PATH


class StyledFigure(Figure):
    """Applies the style sheet while it renders, since matplotlib reads some rcParams only then."""

    def draw(self, renderer: RendererBase) -> None:
        with mpl.rc_context(fname=STYLE_PATH):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with mpl.rc_context(fname=STYLE_PATH):
            super().savefig(*args, **kwargs)

    def _repr_mimebundle_(self, **kwargs: object) -> dict[str, object]:
        # IPython is displaying this figure. The inline backend would display it again if it stayed open.
        if "inline" in mpl.get_backend():
            plt.close(self)
        return {}
