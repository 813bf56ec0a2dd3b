import numpy as np
import pytest

from brl_pymc.data.bitsets import count, pack, transpose, unpack


@pytest.mark.parametrize("n_rows", [0, 1, 63, 64, 65, 200])
def test_bits_are_the_binary_digits_of_the_rows(n_rows):
    flags = np.random.default_rng(n_rows).random((3, n_rows)) < 0.5
    bits = pack(flags)
    for words, row in zip(bits.tolist(), flags, strict=True):
        number = sum(word << 64 * place for place, word in enumerate(words))
        assert number == sum(1 << r for r in np.flatnonzero(row).tolist())
    assert np.array_equal(unpack(bits, n_rows), flags)
    assert np.array_equal(count(bits), flags.sum(axis=1))


@pytest.mark.parametrize(
    "shape", [(0, 5), (3, 0), (1, 1), (64, 64), (130, 700), (3, 70_000), (70_000, 3)]
)
def test_transposing_swaps_sets_and_rows(shape):
    rng = np.random.default_rng(0)
    flags = rng.random(shape) < 0.5
    sets = rng.permutation(np.arange(len(flags)).repeat(2))
    for found, expected in (
        (transpose(pack(flags)), flags),
        (transpose(pack(flags), sets), flags[sets]),
    ):
        assert np.array_equal(found[: shape[1]], pack(expected.T))
        assert not found[shape[1] :].any()
