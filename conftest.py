"""Set-up for every test, the examples in docstrings and in the manual included."""

import gc
import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Idle BLAS threads spin, on the cores that the other test worker needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(100_000)  # with the default, collections take a tenth of the run


@pytest.fixture(autouse=True)
def run_doctests_in_empty_directory(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
