"""Work that goes on beside a test."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor


@contextlib.contextmanager
def in_background(*workers):
    """Runs each worker(stop) on a thread. After the block it sets that event, waits, and raises what any has raised."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(workers)) as pool:
        outcomes = [pool.submit(worker, stop) for worker in workers]
        try:
            yield
        finally:
            stop.set()
    for outcome in outcomes:
        outcome.result()
