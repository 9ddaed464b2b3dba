"""The review page, served on this computer: edits are saved and applied at once."""

from cotube.live.serving import live_review

__all__ = ["live_review"]
