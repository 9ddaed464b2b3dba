"""From a run to a training set, or to the tasks of an annotation tool."""

from cotube.exporting.datasets import export
from cotube.exporting.options import ExportOptions
from cotube.exporting.segmenting import masks
from cotube.exporting.summary import ExportSummary, Reason

__all__ = ["ExportOptions", "ExportSummary", "Reason", "export", "masks"]
