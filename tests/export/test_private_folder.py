"""Who else on the machine can read a results folder. The student is synthetic."""

import pytest
from ta_desk import RIGHT, Desk, work


@pytest.mark.parametrize("held, mode", [([], 0o700), (["notes.txt"], 0o755)])
def test_a_folder_that_staff_made_is_closed_unless_it_has_other_uses(tmp_path, held, mode):
    desk, out = Desk(tmp_path), tmp_path / "out"
    desk.canvas("d.zip", {"101": (1, work(RIGHT))})
    out.mkdir()
    out.chmod(0o755)
    for name in held:
        (out / name).touch()
    desk.grade()
    assert out.stat().st_mode & 0o777 == mode
    if held:
        readable = [it for it in out.iterdir() if it.stat().st_mode & 0o077 and it.stat().st_size]
        assert readable == [] and (out / "grades.csv").exists()
