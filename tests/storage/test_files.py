import os
import stat

import pytest

from gitvec import GitvecError
from gitvec.storage.files import write_atomically


def write(path, text):
    with write_atomically(path) as output:
        output.write(text)


def test_a_link_stays_and_its_target_changes_only_on_success(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    link.symlink_to("target")
    write(link, b"old")
    with pytest.raises(GitvecError, match="stop"), write_atomically(link) as output:
        output.write(b"half")
        raise GitvecError("stop")
    assert target.read_bytes() == b"old"
    write(link, b"new")
    assert (link.is_symlink(), target.read_bytes(), sorted(os.listdir(tmp_path))) == (True, b"new", ["link", "target"])


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_mode_even_while_it_is_written(tmp_path, mode):
    (path := tmp_path / ("long" * 60)).touch()
    path.chmod(mode)
    with write_atomically(path):
        assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {mode}
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / "new", b"")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_file_that_the_shell_holds_open_is_added_to(tmp_path):
    with open(tmp_path / "log", "ab", buffering=0) as log:
        log.write(b"before ")
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{log.fileno()}")
        write(tmp_path / "stdout", b"result")
        log.write(b" after")
    assert (tmp_path / "log").read_bytes() == b"before result after"
