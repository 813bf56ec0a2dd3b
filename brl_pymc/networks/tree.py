"""The structures of naive Bayes and of tree-augmented naive Bayes."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from .counts import Sample
from .plan import CLASS, Parents

MAX_TREE_INPUTS = 2_000

_MIN_OVERLAP = 0.25  # of an input's rows, the share that must also have its parent
_NARROW = 16  # with more states, counting pair by pair beats a matrix product
_BLOCK_STATES = 1024
_BLOCK_ROWS = 4096


def naive_parents(sample: Sample) -> Parents:
    """The class is each input's only parent."""
    return ((), *[(CLASS,)] * (len(sample.sizes) - 1))


def tree_parents(sample: Sample) -> Parents:
    """The class, and a maximum spanning tree of conditional mutual information (Prim).

    The root is the input with the fewest gaps. Ties go to the first node.
    """
    n_nodes = len(sample.sizes)
    if n_nodes - 1 > MAX_TREE_INPUTS:
        raise ValueError(
            f"{n_nodes - 1:,} inputs are more than TAN's limit of {MAX_TREE_INPUTS:,}; "
            "leave some out, or use naive Bayes or the Markov blanket."
        )
    information, overlap = pair_information(sample)
    known = sample.known.round(9)
    # Rounding lets pairs that are equal in exact arithmetic tie.
    strength = (information / sample.total).round(11)
    strength[overlap < _MIN_OVERLAP * known] = -np.inf
    parents = list(naive_parents(sample))
    waiting = np.arange(n_nodes) != CLASS
    best, source = np.full(n_nodes, -np.inf), np.zeros(n_nodes, dtype=int)
    while waiting.any():
        node = int(np.where(waiting, best, -np.inf).argmax())
        if node == CLASS:  # nothing can be reached, so a new tree starts
            node = int(np.where(waiting, known, -np.inf).argmax())
        else:
            parents[node] = (CLASS, int(source[node]))
        waiting[node] = False
        closer = strength[node] > best
        best[closer], source[closer] = strength[node, closer], node
    return tuple(parents)


def pair_information(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of inputs, n times I(A; B | class), and n, the weight of rows with both.

    The product is the arc's gain in log likelihood, so a pair seldom seen together counts little.
    """
    n_nodes = len(sample.sizes)
    totals = np.zeros((2, n_nodes, n_nodes))
    rows_by_class = [np.flatnonzero(sample.states[CLASS] == c) for c in range(sample.sizes[CLASS])]
    for left, right in combinations_with_replacement(list(_blocks(sample.sizes)), 2):
        sizes = [[sample.sizes[node] for node in block] for block in (left, right)]
        tables: Iterator[np.ndarray]
        if max(map(max, sizes)) <= _NARROW:
            tables = (_product_counts(sample, left, right, rows) for rows in rows_by_class)
        else:
            tables = iter(np.block([[sample.counts((CLASS, a, b)) for b in right] for a in left]))
        block = sum((_information(table, *sizes) for table in tables), np.zeros(1))
        totals[np.ix_([0, 1], left, right)] = block
        totals[np.ix_([0, 1], right, left)] = block.transpose(0, 2, 1)
    return totals[0], totals[1]


def _blocks(sizes: tuple[int, ...]) -> Iterator[list[int]]:
    """Runs of narrow inputs, and each wide one alone."""
    block: list[int] = []
    width = 0
    for node, size in enumerate(sizes[1:], 1):
        if size > _NARROW:
            yield [node]
            continue
        if width + size > _BLOCK_STATES:
            yield block
            block, width = [], 0
        block.append(node)
        width += size
    if block:
        yield block


def _product_counts(
    sample: Sample, left: list[int], right: list[int], rows: np.ndarray
) -> np.ndarray:
    """Counts of every state on the left with every state on the right."""
    counts = np.zeros([sum(sample.sizes[node] for node in block) for block in (left, right)])
    for start in range(0, len(rows), _BLOCK_ROWS):
        chunk = rows[start : start + _BLOCK_ROWS]
        first = _indicators(sample, left, chunk)
        second = first if left == right else _indicators(sample, right, chunk)
        counts += (first * sample.weights[chunk] if sample.is_weighted else first) @ second.T
    return counts


def _indicators(sample: Sample, nodes: list[int], rows: np.ndarray) -> np.ndarray:
    sizes = [sample.sizes[node] for node in nodes]
    each_state = np.concatenate([np.arange(size, dtype=np.uint16) for size in sizes])
    states = np.repeat([sample.states[node].take(rows) for node in nodes], sizes, axis=0)
    return (states == each_state[:, None]).astype(np.float32)


def _information(counts: np.ndarray, left: list[int], right: list[int]) -> np.ndarray:
    """n times the mutual information, and n, of each pair in a block of tables."""

    def by_left(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, np.cumsum(left) - left, axis=0)

    def by_right(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, np.cumsum(right) - right, axis=1)

    def n_log_n(values: np.ndarray) -> np.ndarray:
        return values * np.log(np.where(values > 0, values, 1))

    row_sums, column_sums = by_right(counts), by_left(counts)
    total = by_left(row_sums)
    joint = by_left(by_right(n_log_n(counts))) + n_log_n(total)
    return np.stack([joint - by_left(n_log_n(row_sums)) - by_right(n_log_n(column_sums)), total])
