"""Each run is a new process. Between them they use every part of numba that the cache reaches into."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import offline

CONSTANTS = """
from typing import NamedTuple
from offline.base.kernels import step

BUCKETS = 100
SHIFT = 0
UNUSED = 1

class Pair(NamedTuple):
    left: int
    right: int

@step
def scaled(value):
    return value * 1
"""
PROGRAM = """
import json, sys
import numpy as np
import constants
from constants import BUCKETS, Pair, scaled
from offline.base.kernels import kernel

@kernel
def bucket(pair):
    return np.full(2, scaled(pair.left) % BUCKETS + constants.SHIFT)

value = int(bucket(Pair(left=142, right=7))[0])
print(json.dumps([value, bool(bucket.stats.cache_hits), "numba.np.linalg" in sys.modules]))
"""


class Project:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        (folder / "constants.py").write_text(CONSTANTS)
        (folder / "program.py").write_text(PROGRAM)

    def run(self, **settings):
        """Return the kernel's result, and whether it came from the cache."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(self.home))
        environment |= {"PYTHONPATH": str(Path(offline.__file__).parents[1]), **settings}
        command = [sys.executable, "-B", "-c", "import program"]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        value, cached, self.compiler_imported = json.loads(done.stdout)
        self.notices = done.stderr
        return value, cached

    def edit(self, old, new):
        path = self.folder / "constants.py"
        path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_second_run_loads_the_kernel_without_the_compiler(project):
    assert (project.run(), project.compiler_imported) == ((42, False), True)
    project.edit("UNUSED = 1", "UNUSED = 2")
    assert (project.run(), project.compiler_imported) == ((42, True), False)


def test_a_change_in_another_file_is_compiled_in(project):
    project.run()
    for old, new, value in [
        ("BUCKETS = 100", "BUCKETS = 16", 14),
        ("SHIFT = 0", "SHIFT = 100", 114),
        ("value * 1", "value * 2", 112),
    ]:
        project.edit(old, new)
        assert project.run() == (value, False)
    assert len(list(project.folder.glob("__pycache__/*.kernel"))) == 1


def test_a_damaged_file_is_compiled_again(project):
    project.run()
    (path,) = project.folder.glob("__pycache__/*.kernel")
    path.write_bytes(path.read_bytes()[:500])
    assert project.run() == (42, False)


def test_unwritable_folders_are_passed_over(project):
    (project.folder / "__pycache__").touch()  # a file in a folder's place stops even root
    project.home.touch()
    assert project.run() == (42, False)
    assert "NUMBA_CACHE_DIR" in project.notices
    assert project.run(NUMBA_CACHE_DIR=str(project.folder / "chosen")) == (42, False)
    assert project.run(NUMBA_CACHE_DIR=str(project.folder / "chosen")) == (42, True)
    project.home.unlink()
    assert [project.run(), project.run()] == [(42, False), (42, True)]
