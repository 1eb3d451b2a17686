"""Lets the GUI thread abort an edit that turns out to be slow, and restart it on a worker thread."""

from collections.abc import Callable
from contextvars import ContextVar

_is_slow_work_forbidden: ContextVar[bool] = ContextVar("is_slow_work_forbidden", default=False)


class _SlowWorkForbidden(BaseException):
    """Not an `Exception`, so that error handlers between `try_without_slow_work` and the work ignore it."""


def declare_slow_work() -> None:
    """Call before a computation that would block the GUI thread. It unwinds to `try_without_slow_work`."""
    if _is_slow_work_forbidden.get():
        raise _SlowWorkForbidden


def try_without_slow_work[Result](compute: Callable[[], Result]) -> Result | None:
    """Return `compute()`, or None if it calls `declare_slow_work`. It must have no side effects.

    >>> try_without_slow_work(lambda: 1), try_without_slow_work(lambda: declare_slow_work() or 1)
    (1, None)
    """
    token = _is_slow_work_forbidden.set(True)
    try:
        return compute()
    except _SlowWorkForbidden:
        return None
    finally:
        _is_slow_work_forbidden.reset(token)
