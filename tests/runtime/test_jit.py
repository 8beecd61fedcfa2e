import os
import subprocess
import sys

import numba

from gitvec.runtime.jit import LAST_KNOWN_NUMBA

PROGRAM = """
import sys
from gitvec.runtime.jit import kernel

@kernel()
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()), "scipy.linalg" in sys.modules)
"""


def run_program(folder, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | settings
    command = [sys.executable, folder / "program.py"]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout.split()


def test_a_cached_kernel_loads_without_the_compiler(tmp_path):
    assert numba.version_info.short <= LAST_KNOWN_NUMBA, "Raise LAST_KNOWN_NUMBA, and see whether this test passes."
    (tmp_path / "program.py").write_text(PROGRAM)
    assert [run_program(tmp_path) for _ in range(2)] == [["42", "0", "True"], ["42", "1", "False"]]


def test_a_kernel_runs_where_no_folder_can_be_written(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # A file where a folder should be stops root too, which permissions would not.
    (blocked := tmp_path / "__pycache__").touch()
    assert run_program(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))[:2] == ["42", "0"]
