"""A notebook's link to its run: showing, saving and checking its results."""

from dga_core.study.study import Study

__all__ = ["Study"]
