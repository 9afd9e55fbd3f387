"""Random numbers that are the same on every platform and NumPy version."""

import hashlib

import numpy as np

from foldframe.arrays import Array, Coded, blocks, stable_order


class Stream:
    """Built on `PCG64.random_raw`, the only output that NumPy promises to keep stable."""

    def __init__(self, seed: int, name: str) -> None:
        digest = hashlib.sha256(f"{seed}:{name}".encode()).digest()
        self._bits = np.random.PCG64(int.from_bytes(digest[:16], "big"))

    def raw(self, n: int) -> Array:
        return self._bits.random_raw(n)

    def entries(self, table: Array, n: int) -> Array:
        """Entries drawn evenly from a table of 2¹⁶, four for each raw number."""
        drawn = np.empty(n, table.dtype)
        for block in blocks(n):
            wanted = block.stop - block.start
            shorts = self.raw(-(-wanted // 4)).astype("<u8", copy=False).view("<u2")[:wanted]
            table.take(shorts, out=drawn[block], mode="wrap")
        return drawn

    def uniform(self, n: int) -> Array:
        return (self.raw(n) >> np.uint64(11)).view(np.int64) * 2.0**-53

    def below(self, bounds: Array | int, n: int) -> Array:
        return (self.uniform(n) * bounds).astype(np.intp)

    def integer(self, bound: int) -> int:
        return int(self._bits.random_raw()) % bound

    def permutation(self, n: int) -> Array:
        # The position in the low bits makes keys unique, so any sort gives the same order.
        bits = np.uint64(n.bit_length())
        keys = self.raw(n)
        keys <<= bits
        keys |= np.arange(n, dtype=np.uint64)
        keys.sort()
        keys &= np.uint64((1 << int(bits)) - 1)
        return keys.view(np.int64)

    def order_by(self, coded: Coded) -> Array:
        """Positions sorted by code, ties in random order."""
        shuffled = self.permutation(len(coded.codes))
        if coded.size == 1:
            return shuffled
        return shuffled[stable_order(Coded(coded.codes[shuffled], coded.size))]
