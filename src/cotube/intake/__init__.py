"""Check what a run is asked to do, and say what was found, before any work begins."""

from cotube.intake.folder import announce, check_out, stored_arguments
from cotube.intake.hints import check_hinted_frames, gather_hints, read_hints
from cotube.intake.inputs import check_any_read, find_sources, place_of
from cotube.intake.options import (
    Location,
    Notify,
    Region,
    Time,
    check_count,
    saved_models,
    scope_of,
    settings,
    weights_folder,
    whole_number,
)

__all__ = [
    "Location",
    "Notify",
    "Region",
    "Time",
    "announce",
    "check_any_read",
    "check_count",
    "check_hinted_frames",
    "check_out",
    "find_sources",
    "gather_hints",
    "place_of",
    "read_hints",
    "saved_models",
    "scope_of",
    "settings",
    "stored_arguments",
    "weights_folder",
    "whole_number",
]
