"""Training rows as states, and their contingency tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple, Self

import numpy as np
import pandas as pd


class Packing(NamedTuple):
    """Nodes in packs, the states of each pack as the digits of one code.

    Attributes
    ----------
    codes : ndarray of uint16, (pack, row)
    spans : ndarray (pack,)
        How many codes each pack has.
    pack_of, strides, radices : ndarray (node,)
        A node's state is ``codes[pack_of] // stride % radix``.
    """

    codes: np.ndarray
    spans: np.ndarray
    pack_of: np.ndarray
    strides: np.ndarray
    radices: np.ndarray


def pack(states: np.ndarray, radices: Sequence[int], most: int) -> Packing:
    """Neighbouring nodes in packs of at most so many codes, or else alone."""
    spans: list[int] = []
    places = []
    for radix in radices:
        if not spans or spans[-1] * radix > most:
            spans.append(1)
        places.append((len(spans) - 1, spans[-1]))
        spans[-1] *= radix
    codes = states
    if len(spans) < len(radices):
        codes = np.zeros((len(spans), states.shape[1]), np.uint16)
        for of_node, (index, stride) in zip(states, places, strict=True):
            codes[index] += of_node * np.uint16(stride)
    pack_of, strides = np.array(places).T.copy()
    return Packing(codes, np.array(spans), pack_of, strides, np.array(radices))


@dataclass(frozen=True, eq=False)
class Sample:
    """Weighted rows of discrete nodes; node 0 is the class.

    Attributes
    ----------
    states : ndarray of uint16, (node, row)
        A missing value is the node's size.
    sizes : tuple of int
        How many states each node has.
    weights : ndarray of float64
    """

    states: np.ndarray
    sizes: tuple[int, ...]
    weights: np.ndarray

    def counts(self, nodes: Sequence[int]) -> np.ndarray:
        """The weight of each combination of states, among rows that have all of these nodes."""
        padded = [self.sizes[node] + self.has_gaps[node] for node in nodes]
        cell = self.states[nodes[0]].astype(np.min_scalar_type(max(prod(padded), 2**8)))
        for node, size in zip(nodes[1:], padded[1:], strict=True):
            cell *= size
            cell += self.states[node]
        weights = self.weights if self.is_weighted else None
        counts = np.bincount(cell.astype(np.intp), weights, prod(padded)).reshape(padded)
        return counts[tuple(slice(self.sizes[node]) for node in nodes)].astype(float)

    def select(self, nodes: Sequence[int]) -> Self:
        """Some of the nodes, numbered anew in the given order."""
        sizes = tuple(self.sizes[node] for node in nodes)
        return type(self)(self.states[list(nodes)], sizes, self.weights)

    def merged(self) -> Self:
        """The same counts from fewer rows: equal ones become one, with their summed weight."""
        groups, examples = distinct_rows(self.states, self.sizes)
        weights = np.bincount(groups, self.weights)
        return type(self)(self.states.take(examples, axis=1), self.sizes, weights)

    def packed(self, most: int) -> Packing:
        """The nodes in packs of at most so many codes."""
        if most not in self._packings:
            radices = [size + gap for size, gap in zip(self.sizes, self.has_gaps, strict=True)]
            self._packings[most] = pack(self.states, radices, most)
        return self._packings[most]

    @cached_property
    def _packings(self) -> dict[int, Packing]:
        return {}

    @cached_property
    def total(self) -> float:
        """The weight of all rows."""
        return float(self.weights.sum())

    @cached_property
    def known(self) -> np.ndarray:
        """The weight of the rows in which each node is known."""
        gaps = enumerate(self.has_gaps)
        return np.array([self.counts([node]).sum() if gap else self.total for node, gap in gaps])

    @cached_property
    def is_weighted(self) -> bool:
        """Whether some weight is not one; counting is quicker without weights."""
        return bool((self.weights != 1).any())

    @cached_property
    def has_gaps(self) -> list[bool]:
        """Whether each node is missing in some row."""
        return (self.states.max(axis=1) == self.sizes).tolist()


def distinct_rows(states: np.ndarray, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group of equal rows, and one row of each group."""
    key, span = np.zeros(states.shape[1], dtype=np.int64), 1
    packing = pack(states, [size + 1 for size in sizes], 2**16)
    for codes, size in zip(packing.codes, packing.spans.tolist(), strict=True):
        if span * size > 2**62:
            key, distinct = pd.factorize(key)
            span = len(distinct)
        key *= size
        key += codes
        span *= size
    groups, distinct = pd.factorize(key)
    examples = np.empty(len(distinct), dtype=np.intp)
    examples[groups] = np.arange(len(groups))
    return groups, examples
