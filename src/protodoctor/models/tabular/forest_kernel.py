"""Grow one exact CART tree, and walk rows down many.

It minimises the squared error, which for labels of 0 and 1 is the same as Gini's impurity. No node
sorts its rows: each column is ranked once, and a node adds its rows up by rank.
"""

from typing import Any

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

LEAF = -1
ONE = np.uint64(1)
compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


@compiled
def grow(
    ranks: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    tried: int,
    deepest: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree on (column, row) ranks, trying `tried` random columns at each node.

    Return, for each node: its column or LEAF, the two ranks between which it cuts, its left
    child, and its mean target. The right child follows the left one.
    """
    np.random.seed(seed)
    rows = np.flatnonzero(weights).astype(np.uint32)
    sums = np.stack((weights[rows], weights[rows] * targets[rows]), axis=1)  # beside `rows`
    room = 2 * len(rows)
    column, between = np.full(room, LEAF, np.int32), np.zeros((room, 2), np.int32)
    left, mean = np.zeros(room, np.int32), np.zeros(room)
    tally, spare = _empty_tally(len(targets)), (rows.copy(), sums.copy())
    order, nodes = np.arange(len(ranks)), 1
    waiting = [(0, 0, len(rows), 0)]
    while waiting:
        node, start, end, depth = waiting.pop()
        own_rows, own_sums = rows[start:end], sums[start:end]
        weight, total, is_pure = _totals(own_rows, own_sums, targets)
        mean[node] = total / weight
        if is_pure or depth == deepest:
            continue
        best = -1.0
        for number in range(len(order)):
            if number >= tried and best >= 0:  # else it goes on until some column varies
                break
            drawn = np.random.randint(number, len(order))
            order[number], order[drawn] = order[drawn], order[number]
            _add_up(ranks[order[number]], own_rows, own_sums, tally)
            gain, below, above = _best_cut(tally, weight, mean[node])
            if gain > best:
                best, column[node] = gain, order[number]
                between[node, 0], between[node, 1] = below, above
        if best >= 0:
            count = _partition(ranks[column[node]], between[node, 0], own_rows, own_sums, spare)
            waiting.append((nodes + 1, start + count, end, depth + 1))
            waiting.append((nodes, start, start + count, depth + 1))
            left[node], nodes = nodes, nodes + 2
    return column[:nodes].copy(), between[:nodes], left[:nodes], mean[:nodes].copy()


@compiled
def _totals(rows: np.ndarray, sums: np.ndarray, targets: np.ndarray) -> tuple[float, float, bool]:
    """Return the rows' weight, their weighted sum of targets, and whether all targets are equal."""
    weight, total, is_pure = 0.0, 0.0, True
    for n in range(len(rows)):
        weight += sums[n, 0]
        total += sums[n, 1]
        is_pure &= targets[rows[n]] == targets[rows[0]]
    return weight, total, is_pure


@compiled
def _empty_tally(ranks: int) -> Any:
    """Return the two sums of each rank, a bit for each rank, and a bit for each word of those."""
    words = ranks // 64 + 1
    return np.zeros((ranks, 2)), np.zeros(words, np.uint64), np.zeros(words // 64 + 1, np.uint64)


@numba.njit(inline="always")
def _add_up(ranks: np.ndarray, rows: np.ndarray, sums: np.ndarray, tally: Any) -> None:
    by_rank, has_rank, has_word = tally
    for n in range(len(rows)):
        rank = np.uint64(ranks[rows[n]])
        word = rank >> np.uint64(6)
        by_rank[rank, 0] += sums[n, 0]
        by_rank[rank, 1] += sums[n, 1]
        has_rank[word] |= ONE << (rank & np.uint64(63))
        has_word[word >> np.uint64(6)] |= ONE << (word & np.uint64(63))


@numba.njit(inline="always")
def _best_cut(tally: Any, weight: float, mean: float) -> tuple[float, int, int]:
    """Empty the tally in order of rank. Return the best gain, or -1, and the ranks either side."""
    by_rank, has_rank, has_word = tally
    best, below, above = -1.0, 0, 0
    last, weight_below, excess_below = -1, 0.0, 0.0
    for group in range(len(has_word)):
        words, has_word[group] = has_word[group], 0
        while words:
            word = 64 * group + numba.int64(trailing_zeros(words))
            words &= words - ONE
            bits, has_rank[word] = has_rank[word], 0
            while bits:
                rank = 64 * word + numba.int64(trailing_zeros(bits))
                bits &= bits - ONE
                if last >= 0:
                    gain = excess_below * excess_below / (weight_below * (weight - weight_below))
                    if gain > best:
                        best, below, above = gain, last, rank
                at, last = np.uint64(rank), rank
                weight_below += by_rank[at, 0]
                excess_below += by_rank[at, 1] - mean * by_rank[at, 0]
                by_rank[at, 0] = by_rank[at, 1] = 0
    return best, below, above


@compiled
def _partition(ranks: np.ndarray, cut: int, rows: np.ndarray, sums: np.ndarray, spare: Any) -> int:
    """Move the rows up to the rank `cut` to the front, in their order, and return their number."""
    spare_rows, spare_sums = spare
    front = back = 0
    for n in range(len(rows)):
        row, weight, total = rows[n], sums[n, 0], sums[n, 1]
        # Writing to both sides is quicker than a branch that the processor cannot foresee.
        rows[front], sums[front, 0], sums[front, 1] = row, weight, total
        spare_rows[back], spare_sums[back, 0], spare_sums[back, 1] = row, weight, total
        goes_left = ranks[row] <= cut
        front, back = front + goes_left, back + 1 - goes_left
    for n in range(back):
        rows[front + n] = spare_rows[n]
        sums[front + n, 0], sums[front + n, 1] = spare_sums[n, 0], spare_sums[n, 1]
    return front


@numba.njit(cache=True, nogil=True, boundscheck=True)  # the nodes may come from a file
def mean_of_leaves(
    features: np.ndarray,
    roots: np.ndarray,
    column: np.ndarray,
    cut: np.ndarray,
    children: np.ndarray,
    mean: np.ndarray,
) -> np.ndarray:
    """Return each row's mean over the trees. A node's children count from its tree's root."""
    total = np.zeros(len(features))
    for root in roots:
        for row in range(len(features)):
            node = root
            while column[node] != LEAF:
                node = root + children[node, int(features[row, column[node]] > cut[node])]
            total[row] += mean[node]
    return total / len(roots)
