"""Runs a job on a Ray cluster, whose workers read the files. Ray places the tasks and repeats those that die."""

import logging
import os
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

from biosift.document import Document
from biosift.errors import BiosiftError, BiosiftWarning, InputError, Report, needs_extra
from biosift.jobs.extraction import Done, Job, annotate, collect_seldom, digest
from biosift.runtime.folder import Folder
from biosift.runtime.model import document_chunks
from biosift.text.windows import chunks

Block = list[Done | InputError | Warning]

_SHARE = 200_000  # bytes of input that are worth a task
_MOST_SHARES = 32  # of one file. Each task parses all of it, which costs about a hundredth of annotating it


def run_on_ray(job: Job, files: Sequence[Path], skip: int, address: str, report: Report) -> Iterator[Done]:
    """The results in order, less the first `skip` records. Files and model must have one path on every node."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with needs_extra("ray"):
        import ray

    identity = job.identity()
    if job.model and not Folder(job.model).bundled:
        job = job._replace(model=str(Path(job.model).resolve()))
    job = job._replace(terms=job.terms and job.terms.resolve())
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise BiosiftError(f"can't join a Ray cluster at {address}: {error}") from None
    try:
        places = max(1, int(ray.cluster_resources().get("GPU" if job.device == "cuda" else "CPU", 0)))
        task: Any = ray.remote(num_gpus=int(job.device == "cuda"))(_work)
        pending: deque[list[Any]] = deque()
        for group in chunks(files, _size, _SHARE):
            shares = max(1, min(places, _MOST_SHARES, sum(map(_size, group)) // _SHARE))
            paths = [path.absolute() for path in group]
            pending.append([task.remote(job, identity, paths, skip, share, shares) for share in range(shares)])
            skip = 0
            while sum(map(len, pending)) - len(pending[0]) >= 2 * places:
                yield from _gather(pending.popleft(), report)
        for streams in pending:
            yield from _gather(streams, report)
    except ray.exceptions.RayError as error:
        raise InputError(f"the cluster failed: {getattr(error, 'cause', None) or error}") from None
    finally:
        ray.shutdown()


def _size(path: Path) -> int:
    return path.stat().st_size + 1000 if path.exists() else 0


def _gather(streams: list[Any], report: Report) -> Iterator[Done]:
    """Each share has every so-manieth block, so taking one from each in turn restores the order."""
    import ray

    for stream in cycle(streams):
        if (reference := next(stream, None)) is None:
            return
        for item in ray.get(reference):
            if isinstance(item, Warning):
                warnings.warn(item, stacklevel=2)
            elif isinstance(item, InputError):
                report(item)
            else:
                yield item


def _work(job: Job, identity: str, files: list[Path], skip: int, share: int, shares: int) -> Iterator[Block]:
    collect_seldom()
    with warnings.catch_warnings(record=True, action="always", category=BiosiftWarning) as caught:

        def items() -> Iterator[Document | InputError | Warning]:
            for item in chain(islice(chain.from_iterable(map(job.read, files)), skip, None), [None]):
                yield from [BiosiftWarning(str(w.message)) for w in caught if w.category is BiosiftWarning]
                caught.clear()
                yield from [] if item is None else [item]

        for own in islice(document_chunks(items()), share, None, shares):
            block = [job.admit(item) if isinstance(item, Document) else item for item in own]
            results = iter(annotate(job, identity, [item for item in block if isinstance(item, Document)]))
            yield [(digest(item), next(results)) if isinstance(item, Document) else item for item in block]
