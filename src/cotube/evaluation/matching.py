"""One-to-one matching on lists of pairs, which take no room for what does not overlap."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cotube.types import Integers, Mask

HIT = 0.5
"""A box is right above this IoU."""


@dataclass(frozen=True)
class Pairs:
    """Pairs of a true item and a found one, be they boxes or identities, each with a positive value."""

    true: Integers
    found: Integers
    values: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, kept: Mask | Integers | slice) -> "Pairs":
        return Pairs(self.true[kept], self.found[kept], self.values[kept])

    def hits(self) -> "Pairs":
        """Return the pairs of boxes that overlap enough to be a match."""
        return self[self.values > HIT]

    def most(self) -> "Pairs":
        """Return as many pairs as can be had one to one, and of those the best."""
        return self[replace(self, values=self.values + len(self)).best()]

    def best(self) -> Mask:
        """Mark the pairs, one to one, whose values have the greatest sum."""
        (ours, rows), (theirs, columns) = (np.unique(x, return_inverse=True) for x in (self.true, self.found))
        size = len(ours) + len(theirs)
        if size == 2 * len(self):
            return np.ones(len(self), bool)
        links = coo_array((np.ones(len(self)), (rows, columns + len(ours))), (size, size))
        groups = connected_components(links, directed=False)[1][rows]
        chosen = np.bincount(groups)[groups] == 1
        contested = np.flatnonzero(~chosen)
        contested = contested[np.argsort(groups[contested], kind="stable")]
        for members in np.split(contested, np.flatnonzero(np.diff(groups[contested])) + 1):
            down, across = (np.unique(side[members], return_inverse=True)[1] for side in (rows, columns))
            gains = np.zeros((down.max() + 1, across.max() + 1))
            gains[down, across] = self.values[members]
            taken = np.zeros(gains.shape, bool)
            taken[linear_sum_assignment(gains, maximize=True)] = True
            chosen[members] = taken[down, across]
        return chosen

    def summed(self) -> tuple["Pairs", Integers]:
        """Add up the pairs that repeat. Return the sums, and the place of each pair among them."""
        width = self.found.max(initial=0) + 1
        keys, places = np.unique(self.true * width + self.found, return_inverse=True)
        sums = np.bincount(places, self.values, len(keys)).astype(np.float64)
        return Pairs(keys // width, keys % width, sums), places
