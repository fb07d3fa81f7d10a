"""Work out each column's distinct courses once, however many stays of a batch share them.

A mask, or one level of a category, runs the same course in many stays: most often all zeros.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from protodoctor.models.nn.dropout import STAYS_AT_ONCE

BLOCKS_AT_ONCE = 16  # whose hourly states fit in a CPU's cache


def for_distinct_courses(grid: Tensor, summarise: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Return (stay, column, width) for a grid of (stay, hour, column).

    The distinct courses are laid out as a grid of a few rows, in which each column is a block of
    one real column's courses. `summarise` gets such a grid, and the real column of each block.
    """
    blocks, places = [], []
    columns: list[int] = []
    for column, courses in enumerate(grid.permute(2, 0, 1).contiguous().numpy()):
        as_bytes = courses.view(f"V{courses[0].nbytes}").ravel()
        _, first, place = np.unique(as_bytes, return_index=True, return_inverse=True)
        count = -(-len(first) // STAYS_AT_ONCE)
        blocks.append(courses[np.resize(first, (count, STAYS_AT_ONCE))])  # repeats fill the last
        places.append(place + len(columns) * STAYS_AT_ONCE)
        columns += [column] * count
    packed = torch.from_numpy(np.concatenate(blocks)).permute(1, 2, 0)  # row, hour, block
    pieces = packed.split(BLOCKS_AT_ONCE, dim=2), torch.tensor(columns).split(BLOCKS_AT_ONCE)
    summaries = torch.cat(list(map(summarise, *pieces)), dim=1).transpose(0, 1).flatten(0, 1)
    own = torch.from_numpy(np.column_stack(places))
    return summaries.index_select(0, own.flatten()).unflatten(0, own.shape)
