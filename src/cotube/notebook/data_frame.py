"""A result as a pandas data frame."""

from typing import TYPE_CHECKING

import numpy as np

from cotube.formats.boxes_csv import CORNERS, RUN_COLUMNS, decimals
from cotube.notebook.libraries import library
from cotube.types import Result

if TYPE_CHECKING:
    from pandas import DataFrame


def data_frame(result: Result) -> "DataFrame":
    """Return the rows of boxes.csv."""
    pandas, tubes = library("pandas", "to_pandas"), result.tubes
    lengths = [len(tube.frames) for tube in tubes]

    def joined(name: str, dtype: type, *shape: int) -> np.ndarray:
        return np.concatenate([np.empty((0, *shape), dtype), *(getattr(tube, name) for tube in tubes)])

    def repeated(name: str, dtype: type) -> object:
        # As objects, since Arrow's strings refuse a file name that is not UTF-8.
        return pandas.Series(
            np.array([getattr(tube, name) for tube in tubes], dtype).repeat(lengths), dtype=dtype
        )

    columns = {
        "video": repeated("video", object),
        "label": repeated("label", object),
        "frame": joined("frames", np.int64),
        "time": joined("times", np.float64),
        "track": repeated("track", np.int64),
        **dict(zip(CORNERS, decimals(joined("boxes", np.float32, 4)).T, strict=True)),
        "score": decimals(joined("scores", np.float32)),
    }
    return pandas.DataFrame(columns)[list(RUN_COLUMNS)].sort_values(
        ["video", "frame", "track"], ignore_index=True
    )
