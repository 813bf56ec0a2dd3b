import numpy as np
import pytest

from brl_pymc.data.bitsets import count, pack, unpack


@pytest.mark.parametrize("n_rows", [0, 1, 63, 64, 65, 200])
def test_bits_are_the_binary_digits_of_the_rows(n_rows):
    flags = np.random.default_rng(n_rows).random((3, n_rows)) < 0.5
    bits = pack(flags)
    for words, row in zip(bits.tolist(), flags, strict=True):
        number = sum(word << 64 * place for place, word in enumerate(words))
        assert number == sum(1 << r for r in np.flatnonzero(row).tolist())
    assert np.array_equal(unpack(bits, n_rows), flags)
    assert np.array_equal(count(bits), flags.sum(axis=1))
