"""Check what a run is asked to do, and say what was found, before any work begins."""

from cotube.intake.folder import announce, check_out, last_run, stored_arguments
from cotube.intake.hints import check_hinted_frames, gather_hints, read_hints
from cotube.intake.inputs import Clips, Inputs, check_any_read, find_sources, place_of
from cotube.intake.margins import drop_margins
from cotube.intake.options import (
    Location,
    Notify,
    Region,
    Time,
    check_count,
    path_options,
    saved_models,
    scope_of,
    scope_options,
    settings,
    weights_folder,
    whole_number,
)

__all__ = [
    "Clips",
    "Inputs",
    "Location",
    "Notify",
    "Region",
    "Time",
    "announce",
    "check_any_read",
    "check_count",
    "check_hinted_frames",
    "check_out",
    "drop_margins",
    "find_sources",
    "gather_hints",
    "last_run",
    "path_options",
    "place_of",
    "read_hints",
    "saved_models",
    "scope_of",
    "scope_options",
    "settings",
    "stored_arguments",
    "weights_folder",
    "whole_number",
]
