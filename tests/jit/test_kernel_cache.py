import importlib
import inspect
import math
import pickle
import subprocess
import sys
import threading

import pytest

from bayesdesk.core.errors import Cancelled
from bayesdesk.core.job import Job
from bayesdesk.inference.exact import precompilation
from bayesdesk.inference.exact.step_kernels import fill_range
from bayesdesk.jit import bundled_cache, dispatch, pipelines
from bayesdesk.jit.kernel_cache import _ChecksummedCacheFile
from bayesdesk.jit.workers import compile_in_workers
from bayesdesk.tasks import precompile

KERNEL_SOURCE = """
from bayesdesk.jit.dispatch import kernel
from settings import STEP

@kernel
def advance(start):
    return start + STEP
"""
RUN_KERNEL_SCRIPT = """
import tempfile
from pathlib import Path
from bayesdesk.jit import bundled_cache, dispatch
bundled_cache.DIRECTORY = Path("bundled")
bundled_cache.select_bundled_target()
from toy_kernels import advance
dispatch.get_cache_directory = lambda: Path("cache", "bayesdesk")
tempfile.tempdir = "."
compiled = dispatch.compile_kernel(advance)
print(compiled(1), "loaded" if compiled.stats.cache_hits else "compiled")
"""
WORKER_KERNEL_SOURCE = """
from bayesdesk.jit.dispatch import compile_kernel, kernel, scalar_kernel

@kernel
def _double(value):
    return 2 * value

@scalar_kernel
def quadruple(value):
    return _double(value) * _double(1)

def warm_up():
    compile_kernel(quadruple)(1)
"""
FROZEN_LAUNCHER_SCRIPT = """#!{python}
import sys
sys.path[:], sys.frozen = {search_path!r}, True
from bayesdesk.__main__ import main
main()
"""


@pytest.fixture
def run_kernel(tmp_path):
    (tmp_path / "toy_kernels.py").write_text(KERNEL_SOURCE)

    def run_script(step, epilogue=""):
        (tmp_path / "settings.py").write_text(f"STEP = {step}")
        return subprocess.check_output(
            [sys.executable, "-Bc", RUN_KERNEL_SCRIPT + epilogue], cwd=tmp_path, text=True
        ).strip()

    return run_script


def test_cache_is_invalidated_when_an_imported_constant_changes(run_kernel):
    assert run_kernel(1) == "2 compiled"
    # Loading skips numba's implementations, and a later compilation still finds them.
    epilogue = "import sys; print('numba.np.linalg' in sys.modules, compiled(0.5))"
    assert run_kernel(1, epilogue).splitlines() == ["2 loaded", "False 1.5"]
    assert run_kernel(2) == "3 compiled"


def test_bundled_cache_is_loaded_and_is_not_specific_to_the_processor(run_kernel, tmp_path):
    (tmp_path / "bundled").mkdir()
    assert run_kernel(1) == "2 compiled"
    (tmp_path / "bundled").rmdir()
    (tmp_path / "cache" / "bayesdesk" / "kernels").rename(tmp_path / "bundled")
    assert run_kernel(1) == "2 loaded"
    (index_path,) = tmp_path.rglob("*.nbi")
    with index_path.open("rb") as stream:
        pickle.load(stream)  # numba's version
        ((_, target, _),) = pickle.load(stream)[1]
    assert target[1:] == (bundled_cache.list_supported_targets()[0], "")


def test_cache_entry_is_shared_between_versions_of_macos(tmp_path):
    cache_file = _ChecksummedCacheFile(tmp_path, "kernel", None)
    cache_file.save(("signature", ("arm64-apple-darwin24.1.0", "generic", ""), "hashes"), "code")
    assert cache_file.load(("signature", ("arm64-apple-darwin25.0.0", "generic", ""), "hashes")) == "code"
    assert cache_file.load(("signature", ("x86_64-apple-darwin24.1.0", "generic", ""), "hashes")) is None


@pytest.mark.parametrize(
    "subclass",
    [
        _ChecksummedCacheFile,
        pipelines._EntryLibrary,
        pipelines._ScalarEntryLibrary,
        pipelines._ShortLoopEntryLibrary,
        pipelines._CalleeLibrary,
        pipelines.EntryCompiler,
    ],
)
def test_each_override_has_the_parameters_of_a_numba_method(subclass):
    """An override of a method that numba has renamed would never be called."""
    for name, method in vars(subclass).items():
        if inspect.isfunction(method) and not name.startswith("__"):
            original = getattr(subclass.__base__, name)
            assert list(inspect.signature(method).parameters) == list(inspect.signature(original).parameters)


def flip_middle_bit(content):
    index = len(content) // 2
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("corrupt", [lambda content: b"", lambda content: content[:40], flip_middle_bit])
def test_damaged_cache_file_is_a_miss_and_is_overwritten(tmp_path, pattern, corrupt):
    cache_file = _ChecksummedCacheFile(tmp_path, "kernel", None)
    key, code = ("signature", ("x86_64-linux-gnu", "generic", ""), "hashes"), "code" * 100
    cache_file.save(key, code)
    (path,) = tmp_path.glob(pattern)
    path.write_bytes(corrupt(path.read_bytes()))
    assert cache_file.load(key) is None
    cache_file.save(key, code)
    assert cache_file.load(key) == code


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_kernel_is_recompiled_if_its_cache_is_damaged_or_unreadable(run_kernel, tmp_path, pattern):
    run_kernel(1)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(flip_middle_bit(path.read_bytes()))
    assert run_kernel(1) == "2 compiled"
    assert run_kernel(1) == "2 loaded"
    path.unlink()
    path.mkdir()
    assert run_kernel(1) == "2 compiled"


def test_uses_temporary_directory_if_cache_is_not_writable(run_kernel, tmp_path):
    (tmp_path / "cache").write_text("This file prevents creating the cache directory.")
    assert run_kernel(1) == "2 compiled"
    assert not list(tmp_path.rglob("*.nbi")) and not list(tmp_path.glob("bayesdesk-*"))


def run_precompilation():
    precompile.start_precompiling()
    for thread in threading.enumerate():
        if thread.name == "bayesdesk-precompile":
            thread.join()
    assert dispatch.precompilation_idle.is_set()


def test_repeats_precompilation_until_it_succeeds(monkeypatch, tmp_path):
    calls = []
    monkeypatch.setattr(dispatch, "_cache_root", tmp_path)
    monkeypatch.setattr(precompilation, "compile_query_kernels", calls.append)
    # Called without arguments, `len` raises TypeError and `dict` succeeds.
    for target, expected_call_count in (("builtins:len", 1), ("builtins:dict", 2), ("builtins:dict", 2)):
        monkeypatch.setattr(precompile, "_WARM_UP_TARGETS", [target])
        run_precompilation()
        assert len(calls) == expected_call_count


@pytest.mark.parametrize("is_frozen", [False, True])
def test_worker_fills_the_cache_and_reports_each_kernel(monkeypatch, tmp_path, is_frozen):
    (tmp_path / "worker_kernels.py").write_text(WORKER_KERNEL_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(dispatch, "_cache_root", tmp_path / "cache")
    if is_frozen:
        if sys.platform == "win32":
            pytest.skip("The launcher needs a shebang line.")
        launcher = tmp_path / "launcher"
        launcher.write_text(FROZEN_LAUNCHER_SCRIPT.format(python=sys.executable, search_path=sys.path))
        launcher.chmod(0o700)
        monkeypatch.setattr(sys, "executable", str(launcher))
        monkeypatch.setattr(sys, "frozen", True, raising=False)
    names = []
    assert compile_in_workers([["worker_kernels:warm_up"]], on_compiled=names.append)
    assert names == ["worker_kernels._double", "worker_kernels.quadruple"]
    monkeypatch.delattr(sys, "frozen", raising=False)
    compiled = dispatch.compile_kernel(importlib.import_module("worker_kernels").quadruple)
    del sys.modules["worker_kernels"]
    assert compiled(3) == 12 and compiled.stats.cache_hits


def test_missing_interpreter_is_a_failed_worker(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    assert not compile_in_workers([["builtins:dict"]])


def test_wait_for_compilation_reports_progress_and_can_be_cancelled(monkeypatch):
    @dispatch.kernel
    def run_uncompiled_kernel(): ...

    monkeypatch.setattr(dispatch, "precompilation_idle", threading.Event())
    monkeypatch.setattr(precompilation, "_compiled_names", {f"{fill_range.__module__}.fill_range"})
    reports = []
    job = Job(lambda progress: (reports.append(progress), job.cancel()))
    with pytest.raises(Cancelled):
        precompilation.select_exact_kernel(run_uncompiled_kernel, math.inf, job)
    assert len(reports) == 1 and 0 < reports[0].fraction < 1


def test_cached_kernel_does_not_wait_for_the_other_kernels(monkeypatch):
    monkeypatch.setattr(dispatch, "precompilation_idle", threading.Event())
    monkeypatch.setattr(dispatch, "is_cached", lambda function: function is fill_range)
    job = Job(lambda progress: job.cancel())
    assert precompilation.select_exact_kernel(fill_range, math.inf, job).py_func.__name__ == "fill_range"
    assert not job.cancelled


def test_compile_kernel_blocks_during_precompilation(monkeypatch):
    monkeypatch.setattr(dispatch, "precompilation_idle", threading.Event())
    compiler_thread = threading.Thread(target=dispatch.compile_kernel, args=(fill_range,))
    compiler_thread.start()
    compiler_thread.join(0.3)
    was_blocked = compiler_thread.is_alive()
    dispatch.precompilation_idle.set()
    compiler_thread.join()
    assert was_blocked
