"""The digest behind `hashed`, for frames whose library has no MD5."""

from hashlib import md5

import numpy as np
import polars as pl

from foldframe.arrays import Array, blocks, gather
from foldframe.backends.encoding import encode

_BATCH = 10_000


def digest_each(texts: pl.Series) -> Array:
    """The first 32 bits of each text's MD5. A null counts as no text."""
    messages, digests = texts.fill_null("").cast(pl.Binary), np.empty(len(texts), np.int64)
    for block in blocks(len(texts), _BATCH):
        batch = messages[block].to_list()
        joined = b"".join([md5(message, usedforsecurity=False).digest() for message in batch])
        digests[block] = np.frombuffer(joined, ">u4")[::4]
    return digests


def digest_batch(texts: pl.Series) -> pl.Series:
    """The same for rows that repeat, with nulls kept."""
    encoded = encode(texts)
    digests = pl.Series(gather(digest_each(encoded.values), encoded.codes))
    return digests.set(texts.is_null(), None) if texts.has_nulls() else digests
