"""Worker processes that fill the kernel cache, so that compilation uses several cores and can be cancelled.

A worker is a plain subprocess, because `multiprocessing` would import the user's script a second time.
"""

import gc
import os
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

lazy from numba.core import event

from bayesdesk.jit import dispatch

WORKER_FLAG = "--compile-kernels"
"""The first argument of a frozen application that is started as a worker."""

_BOOTSTRAP = (
    "import sys; sys.path[:] = {search_path!r}; "
    "from bayesdesk.jit.workers import run_worker; run_worker(sys.argv[1:])"
)


def compile_in_workers(
    partitions: Sequence[Sequence[str]], niceness: int = 0, on_compiled: Callable[[str], None] | None = None
) -> bool:
    """Run a worker for each of `partitions`, and return whether all of them succeeded.

    A partition lists the functions that its worker calls, each as "module:function". `on_compiled` is called
    on another thread with the qualified name of each function that numba compiles.
    """
    results: list[bool] = []

    def run_partition(target_names: Sequence[str]) -> None:
        results.append(_compile_in_worker(target_names, niceness, on_compiled))

    # An executor's threads would delay the exit of the process until the workers end.
    threads = [threading.Thread(target=run_partition, args=(names,), daemon=True) for names in partitions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return results.count(True) == len(partitions)


def _compile_in_worker(
    target_names: Sequence[str], niceness: int, on_compiled: Callable[[str], None] | None
) -> bool:
    if getattr(sys, "frozen", False):
        command = [sys.executable, WORKER_FLAG]
    else:
        command = [sys.executable, "-c", _BOOTSTRAP.format(search_path=[str(entry) for entry in sys.path])]
    try:
        process = subprocess.Popen(
            [*command, str(dispatch.get_cache_root()), str(niceness), *target_names],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # the caller compiles what is missing, and so raises the same error
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError:
        return False
    with process:
        assert process.stdout is not None
        for line in process.stdout:
            if on_compiled is not None:
                on_compiled(line.strip())
        return process.wait() == 0


def run_worker(arguments: Sequence[str]) -> None:
    """Run as the process that `compile_in_workers` starts, and exit."""
    cache_root, niceness, *target_names = arguments
    gc.disable()  # numba keeps most of what it allocates, so collections only cost time
    threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(int(niceness))
    dispatch.enter_worker_mode(Path(cache_root))

    class NamePrinter(event.Listener):  # type: ignore[misc]  # numba is untyped
        def on_start(self, compile_event: Any) -> None:
            """Only the end of a compilation is reported."""

        def on_end(self, compile_event: Any) -> None:
            function = compile_event.data["dispatcher"].py_func
            print(f"{function.__module__}.{function.__qualname__}", flush=True)

    event.register("numba:compile", NamePrinter())
    for name in target_names:
        pkgutil.resolve_name(name)()
    os._exit(0)  # skips the interpreter's teardown, which the caller would wait for


def _exit_when_stdin_closes() -> None:
    """Exit when the parent does, even if it is killed."""
    os.read(0, 1)
    os._exit(1)
