"""The spellings of a category."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def commonest_spellings(text: pa.Array, counts: np.ndarray) -> pa.Array:
    """Each cell in the commonest of the spellings that differ only in case and spacing."""
    one_case = text.equals(pc.ascii_upper(text)) or text.equals(pc.ascii_lower(text))
    if one_case and pc.all(pc.match_substring_regex(text, "^[!-~]*$")).as_py():
        return text  # identifiers, which are many
    keys = pc.replace_substring(pc.utf8_lower(text), "\u2019", "'")
    keys = pc.replace_substring_regex(keys, r"[\s\pZ]{2,}|[\t\n\x{a0}]", " ").dictionary_encode()
    if len(keys.dictionary) == len(text) - text.null_count:
        return text
    if all(len(key) == 2 and key[0] == key[1] for key in keys.dictionary.to_pylist()):
        return text  # genotypes: AA, Aa, aa
    written = text.dictionary_encode().indices.fill_null(len(text)).to_numpy()
    ranked = np.argsort(-np.bincount(written, counts)[written], kind="stable")
    groups = keys.indices.fill_null(len(keys.dictionary)).to_numpy()
    firsts = np.unique(groups[ranked], return_index=True)[1]
    return text.take(ranked[firsts][groups])
