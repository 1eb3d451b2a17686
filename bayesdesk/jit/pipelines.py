"""numba pipelines that optimize a kernel and generate its machine code once, with all of its callees.

By default numba does both for every function, and again in each of its callers, so a kernel at depth five is
compiled five times. It has no public option for that, so this module overrides private methods of
`numba.core.codegen.JITCodeLibrary`.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.types.misc import unliteral


class _EntryLibrary(JITCodeLibrary):  # type: ignore[misc]  # numba is untyped
    def _optimize_functions(self, ll_module: Any) -> None:
        """Skip the function passes, which the module passes repeat."""
        ll_module.data_layout = self._codegen._data_layout


class _ScalarEntryLibrary(_EntryLibrary):
    def _optimize_final_module(self) -> None:
        pass_manager, pass_builder = self._codegen._module_pass_manager(opt=1, loop_vectorize=False)
        pass_manager.run(self._final_module, pass_builder)


class _ShortLoopEntryLibrary(_EntryLibrary):
    def _optimize_final_module(self) -> None:
        # An interleaved loop takes 16 cells per iteration with AVX2, and runs the remainder as scalar code.
        options = binding.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization, options.loop_interleaving, options.loop_unrolling = True, False, True
        pass_builder = binding.create_pass_builder(self._codegen._tm, options)
        pass_builder.getModulePassManager().run(self._final_module, pass_builder)


class _CalleeLibrary(_EntryLibrary):
    """Unoptimized LLVM IR that is only linked into other libraries, and never loaded."""

    def _optimize_final_module(self) -> None:
        """The entry kernel's library optimizes the linked IR."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return _UnloadedCodegen(self._codegen) if self._finalized else self._codegen


class _UnloadedCodegen:
    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def set_env(self, name: str, environment: object) -> None:
        """There is no loaded variable to set. Only object mode reads the environment."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)


class EntryCompiler(Compiler):  # type: ignore[misc]
    """For a kernel that Python calls."""

    library_class = _EntryLibrary

    def compile_extra(self, func: Any) -> Any:
        self.state.library = self.library_class(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class ScalarEntryCompiler(EntryCompiler):
    """For a kernel that Python calls, and whose loops gain nothing from vectorization or unrolling."""

    library_class = _ScalarEntryLibrary


class ShortLoopEntryCompiler(EntryCompiler):
    """For a kernel that Python calls, and whose loops are vectorized but mostly short."""

    library_class = _ShortLoopEntryLibrary


class CalleeCompiler(EntryCompiler):
    """For a kernel that another kernel calls."""

    library_class = _CalleeLibrary


def ignore_literal_arguments(dispatcher: Any) -> None:
    """Make `dispatcher` compile once for each argument type, and not again for each constant argument."""
    get_call_template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: get_call_template(
        tuple(map(unliteral, arguments)), keywords
    )
