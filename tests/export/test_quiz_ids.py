"""A Canvas quiz's download, which runs each name into its id. The student is synthetic."""

from ta_desk import RIGHT, Desk, work


def test_the_roster_tells_where_a_name_that_ends_in_a_digit_ends(tmp_path):
    desk = Desk(tmp_path)
    sheet = 'Student,ID,HW (7)\nPoints Possible,,\n"Synthetic, B2",101,\n'
    (tmp_path / "sheet.csv").write_text(sheet)
    desk.download("d.zip", {"synthetic_b2101_question_88_9001_hw.ipynb": work(RIGHT)})
    for paths in ("d.zip --roster sheet.csv", "d.zip"):
        desk.grade(paths)
        assert len(desk.rows("out/grades.csv")) == 1
        assert desk.scores() == {"101": 10}
