"""Run each kernel from one source, either interpreted or compiled by numba.

Importing numba takes about half a second and a first compilation many seconds, so small jobs are interpreted
until their accumulated work justifies that cost. Kernels are defined in modules named `*kernels`, use only
features that both Python and numba support, and call other kernels by their unqualified names.
"""

import atexit
import functools
import hashlib
import logging
import shutil
import sys
import tempfile
import threading
import types
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, cast
lazy from importlib.metadata import version

import numpy as np
lazy import numba

from bayesdesk.core.directories import get_cache_directory
from bayesdesk.core.translation import gettext
from bayesdesk.jit import bundled_cache
lazy from bayesdesk.jit import pipelines
lazy from bayesdesk.jit.kernel_cache import enable_caching

# Work is measured in iterations of a kernel's inner loop. The interpreter runs about a million per second.
_MAX_INTERPRETED_WORK = 400_000
_DEFAULT_INTERPRETATION_BUDGET = 30_000
_interpretation_budget = _DEFAULT_INTERPRETATION_BUDGET  # the total work per kernel, over all calls

POLL_SECONDS = 0.05

_log = logging.getLogger(__name__)
_kernel_options: dict[Callable[..., Any], dict[str, Any]] = {}
_pipeline_names: dict[Callable[..., Any], str] = {}  # names, because importing `pipelines` imports numba
_dispatchers: dict[Callable[..., Any], Any] = {}
_interpreted_work: dict[Callable[..., Any], float] = defaultdict(float)
_cache_root: Path | None = None
_lock = threading.RLock()
_forced_kernels: ContextVar[Container[Callable[..., Any]] | None] = ContextVar("forced_kernels", default=None)
_is_worker = False

precompilation_idle = threading.Event()
"""Cleared while worker processes fill the cache. See `is_pending`."""
precompilation_idle.set()

bundled_cache.select_bundled_target()


def kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Register `function` as a kernel. A direct call still runs it as plain Python."""
    _kernel_options[function] = {}
    return function


def inline_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Register `function` as a kernel that is inlined into its callers."""
    _kernel_options[function] = {"forceinline": True}
    return function


def no_nrt_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Register `function` as a kernel that allocates no array, and so needs no reference counting (NRT)."""
    _kernel_options[function] = {"_nrt": False}
    return function


def scalar_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Register `function` as a kernel that is compiled, with its callees, at a low optimization level.

    That shortens compilation, and suits loops that cannot be vectorized, such as those over graphs.
    """
    _pipeline_names[function] = "ScalarEntryCompiler"
    return kernel(function)


def short_loop_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Register `function` as a `no_nrt_kernel` whose loops are vectorized but not interleaved."""
    _pipeline_names[function] = "ShortLoopEntryCompiler"
    return no_nrt_kernel(function)


def select_kernel[Kernel: Callable[..., Any]](function: Kernel, work: float) -> Kernel:
    """Return the fastest form of `function` for one call of about `work` inner-loop iterations."""
    dispatcher = _dispatchers.get(function)
    if dispatcher is not None and dispatcher.overloads:
        return cast(Kernel, dispatcher)
    if needs_compilation(function, work):
        return compile_kernel(function)
    _interpreted_work[function] += work
    return np.errstate(all="ignore")(function)  # compiled code emits no floating-point warnings either


def needs_compilation(function: Callable[..., Any], work: float) -> bool:
    """Return whether `select_kernel` would now compile `function`, or load it from the cache."""
    dispatcher = _dispatchers.get(function)
    if dispatcher is not None and dispatcher.overloads:
        return False
    if (forced_kernels := _forced_kernels.get()) is not None:
        return function in forced_kernels
    # Once numba is imported, loading a cached kernel takes about as long as the default budget.
    total_work = _interpreted_work[function] + work
    if _dispatchers and total_work >= _DEFAULT_INTERPRETATION_BUDGET and is_cached(function):
        return True
    is_over_budget = _interpreted_work[function] >= _interpretation_budget
    return work >= _MAX_INTERPRETED_WORK or (is_over_budget and not is_pending(function))


def is_pending(function: Callable[..., Any]) -> bool:
    """Return whether workers may still cache `function`. Its small jobs are interpreted, and others block."""
    return not precompilation_idle.is_set() and not is_cached(function)


def enable_single_query_mode() -> None:
    """Raise the interpretation budget, for a process that exits after a single query."""
    global _interpretation_budget
    _interpretation_budget = _MAX_INTERPRETED_WORK


def disable_single_query_mode() -> None:
    global _interpretation_budget
    _interpretation_budget = _DEFAULT_INTERPRETATION_BUDGET


@contextmanager
def force_compilation(only: Container[Callable[..., Any]] = _kernel_options) -> Iterator[None]:
    """Make `select_kernel` compile regardless of `work`, within this context and on this thread.

    A kernel that is not in `only` is interpreted, unless it is already compiled.
    """
    token = _forced_kernels.set(only)
    try:
        yield
    finally:
        _forced_kernels.reset(token)


def compile_kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Return `function` as compiled code that releases the GIL. Thread-safe."""
    while is_pending(function):
        precompilation_idle.wait(POLL_SECONDS)
    return cast(Kernel, _get_dispatcher(function))


def _get_dispatcher(function: Callable[..., Any]) -> Any:
    """Return the dispatcher through which Python calls `function`, and whose machine code is cached."""
    assert not function.__name__.startswith("_")
    with _lock:
        if function not in _dispatchers:
            module = sys.modules[function.__module__]
            if not is_cached(function):
                _log.info(get_compilation_notice())
            pipeline = getattr(pipelines, _pipeline_names.get(function, "EntryCompiler"))
            dispatcher = _create_dispatcher(function, _get_namespace(module), pipeline_class=pipeline)
            directory, bundled_directory = _get_cache_paths(function)
            if _can_write_directory(directory):
                enable_caching(dispatcher, directory, bundled_directory)
            _dispatchers[function] = dispatcher
        return _dispatchers[function]


def get_compilation_notice() -> str:
    return gettext("Compiling for this machine. It takes some seconds, the first time only.")


def is_cached(function: Callable[..., Any]) -> bool:
    """Return whether a cache has machine code for `function`. numba still validates it when loading."""
    return any(any(directory.glob("*.nbc")) for directory in _get_cache_paths(function))


def list_kernel_names(package: str) -> list[str]:
    """Return the qualified names of the kernels in the imported modules of `package`."""
    names = (f"{function.__module__}.{function.__qualname__}" for function in list(_kernel_options))
    return [name for name in names if name.startswith(f"{package}.")]


def _create_dispatcher(function: Any, namespace: dict[str, Any], **options: Any) -> Any:
    function_copy = types.FunctionType(function.__code__, namespace, function.__name__, function.__defaults__)
    return numba.njit(
        nogil=True,
        error_model="numpy",
        # Sums may be reassociated so that they vectorize; infinities and NaN keep their semantics.
        fastmath={"reassoc", "contract", "nsz"},
        no_cfunc_wrapper=True,
        **_kernel_options[function],
        **options,
    )(function_copy)


def _find_kernels(module: types.ModuleType) -> dict[str, types.FunctionType]:
    return {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, types.FunctionType) and value in _kernel_options
    }


@functools.cache
def _get_namespace(module: types.ModuleType) -> dict[str, Any]:
    """Return a copy of the globals of `module`, in which each kernel is a dispatcher for other kernels."""
    namespace = dict(vars(module))
    for name, function in _find_kernels(module).items():
        if function.__module__ == module.__name__:
            namespace[name] = _create_dispatcher(
                function, namespace, pipeline_class=pipelines.CalleeCompiler, no_cpython_wrapper=True
            )
            pipelines.ignore_literal_arguments(namespace[name])
        else:
            namespace[name] = _get_namespace(sys.modules[function.__module__])[function.__name__]
    return namespace


def get_cache_root() -> Path:
    """Return the user's kernel cache directory, or a temporary directory if that is not writable.

    The installation directory is not used, because it may be read-only.
    """
    global _cache_root
    with _lock:
        if _cache_root is None:
            _cache_root = get_cache_directory() / "kernels"
            if not _can_write_directory(_cache_root):
                message = gettext(
                    "The directory {path} is not writable, so compiled code is cached only for this run."
                )
                _log.info(message.format(path=_cache_root))
                _cache_root = Path(tempfile.mkdtemp(prefix="bayesdesk-"))
                atexit.register(shutil.rmtree, _cache_root, ignore_errors=True)
        return _cache_root


def enter_worker_mode(cache_root: Path) -> None:
    """Compile into `cache_root` for another process, and start no further workers."""
    global _cache_root, _is_worker
    _cache_root, _is_worker = cache_root, True


def may_use_workers() -> bool:
    """Return False in a worker and within `force_compilation`, where this process must compile."""
    return not _is_worker and _forced_kernels.get() is None


def _can_write_directory(directory: Path) -> bool:
    """Create `directory` if it is missing, and return whether a file can be created in it."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return False
    return True


def _get_cache_paths(function: Callable[..., Any]) -> tuple[Path, Path]:
    """Return the directories of `function` in the user's cache and in the bundled cache."""
    relative_path = Path(_hash_module(sys.modules[function.__module__]), function.__name__)
    return get_cache_root() / relative_path, bundled_cache.DIRECTORY / relative_path


@functools.cache
def _hash_module(module: types.ModuleType) -> str:
    """Return a hash of the compiler, of the kernels that `module` transitively calls and of their constants.

    numba's own invalidation detects changes only in the file that defines the loaded function.
    """
    sources = {module.__name__: module}
    pending = [module]
    while pending:
        for function in _find_kernels(pending.pop()).values():
            if function.__module__ not in sources:
                sources[function.__module__] = sys.modules[function.__module__]
                pending.append(sources[function.__module__])
    digest = hashlib.sha256(f"{sys.hexversion} {version('numba')}".encode())
    for path in (Path(__file__), Path(__file__).with_name("pipelines.py")):
        digest.update(path.read_bytes())
    for source in sources.values():
        digest.update(Path(str(source.__file__)).read_bytes())
        constants = [value for value in vars(source).values() if isinstance(value, int | float | tuple)]
        digest.update(repr(constants).encode())
    return digest.hexdigest()[:16]
