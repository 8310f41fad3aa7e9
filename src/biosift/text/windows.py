"""Cuts long things to size: sentences into overlapping windows, and streams into chunks."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import accumulate
from typing import NamedTuple


class Window(NamedTuple):
    """Words `first:stop` are encoded together, and the results for `keep_first:keep_stop` are used."""

    first: int
    stop: int
    keep_first: int
    keep_stop: int


def split_windows(sizes: Sequence[int], limit: int) -> list[Window]:
    """Cover words of the given sizes so that each is kept once, with up to a quarter of `limit` as context a side."""
    if sum(sizes) <= limit:
        return [Window(0, len(sizes), 0, len(sizes))]
    edges = [0, *accumulate(sizes)]
    windows = []
    keep_first = 0
    while keep_first < len(sizes):
        first = bisect_left(edges, edges[keep_first] - limit // 4)
        stop = max(bisect_right(edges, edges[first] + limit) - 1, keep_first + 1)
        keep_stop = max(bisect_right(edges, edges[stop] - limit // 4) - 1, keep_first + 1)
        windows.append(Window(first, stop, keep_first, stop if stop == len(sizes) else keep_stop))
        keep_first = windows[-1].keep_stop
    return windows


def in_order[T](futures: Iterable[Future[T]], ahead: int) -> Iterator[T]:
    """The results, asking for a further future only while at most `ahead` are waiting."""
    pending: deque[Future[T]] = deque()
    for future in futures:
        pending.append(future)
        while len(pending) > ahead or (pending and pending[0].done()):
            yield pending.popleft().result()
    for future in pending:
        yield future.result()


def chunks[T](items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items, in lists that end as soon as their sizes add up to `limit`."""
    chunk: list[T] = []
    filled = 0
    for item in items:
        chunk.append(item)
        if (filled := filled + size(item)) >= limit:
            yield chunk
            chunk, filled = [], 0
    if chunk:
        yield chunk
