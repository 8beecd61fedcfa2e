import os
import subprocess
import sys

import numba
import pytest

from gitvec.runtime.jit import LAST_KNOWN_NUMBA

PROGRAM = """
import sys
from gitvec.runtime.jit import kernel

@kernel()
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()), "scipy.linalg" in sys.modules)
"""
LATER = """
from gitvec.runtime.jit import helper, kernel

@helper()
def tripled(number):
    return 3 * number

@kernel()
def triple(number):
    return tripled(number)

def trial():
    return triple(1)
"""
TWO_STEPS = """
import os, sys
sys.path += [os.path.dirname(__file__), ""]
import later
from gitvec.runtime.jit import compiling_meanwhile, kernel

@kernel()
def double(number):
    return 2 * number

with compiling_meanwhile(later.trial):
    print(double(21))
print(later.trial(), sum(later.triple.stats.cache_hits.values()))
"""


def run_program(folder, current=None, flags=(), **settings):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | settings
    command = [sys.executable, *flags, folder / "program.py"]
    return subprocess.run(
        command, cwd=current, env=environment, check=True, capture_output=True, text=True
    ).stdout.split()


def test_a_cached_kernel_loads_without_the_compiler(tmp_path):
    assert numba.version_info.short <= LAST_KNOWN_NUMBA, "Raise LAST_KNOWN_NUMBA, and see whether this test passes."
    (tmp_path / "program.py").write_text(PROGRAM)
    assert [run_program(tmp_path) for _ in range(2)] == [["42", "0", "True"], ["42", "1", "False"]]


def test_a_first_run_has_another_process_compile_the_next_kernels(tmp_path):
    (tmp_path / "later.py").write_text(LATER)
    (tmp_path / "program.py").write_text(TWO_STEPS)
    # The other process must import nothing from the current folder.
    (untrusted := tmp_path / "untrusted").mkdir()
    (untrusted / "later.py").write_text("open('ran', 'w')")
    assert run_program(tmp_path, untrusted, ["-I"], PYTHONPATH=".") == ["42", "3", "1"]
    assert not (untrusted / "ran").exists()


@pytest.mark.parametrize("embedding", ["sys.executable = None", "sys.executable = '/bin/false'", "sys.frozen = True"])
def test_a_program_that_embeds_python_compiles_on_its_own(tmp_path, embedding):
    (tmp_path / "later.py").write_text(LATER)
    (tmp_path / "program.py").write_text(f"import sys\n{embedding}{TWO_STEPS}")
    assert run_program(tmp_path) == ["42", "3", "0"]


def test_a_kernel_runs_where_no_folder_can_be_written(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # A file where a folder should be stops root too, which permissions would not.
    (blocked := tmp_path / "__pycache__").touch()
    assert run_program(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))[:2] == ["42", "0"]
