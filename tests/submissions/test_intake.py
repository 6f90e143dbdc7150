"""Whose work a name is, and which attempt counts over several runs. All students are synthetic."""

import io
import json
import multiprocessing
import os
import tarfile
import zipfile
import zlib

import pytest
from ta_desk import RIGHT, WRONG, Desk, work

from autograder._errors import Ungradable, UserError
from autograder._lms.downloads import RECORD, collect, one_pulled
from autograder._services.intake import take_in
from autograder._settings import Limits
from autograder._submissions.attempts import settle
from autograder._submissions.files import open_file
from autograder._submissions.unpack import keep, kept, unpack


def read(file):
    with open_file(file) as stream:
        return stream.read().decode()


class Runs:
    """What `grade` takes in, run after run."""

    def __init__(self, root):
        self.root, self.counting, self.last_read = root, {}, {}
        self.students, self.work = {}, {}

    def put(self, name, files, saved=None):
        """A zip or a folder, by the name. A list of files has each one's name as its text."""
        files = files if isinstance(files, dict) else {it: it for it in files}
        path = self.root / name
        if name.endswith(".zip"):
            with zipfile.ZipFile(path, "w") as archive:
                for entry, text in files.items():
                    archive.writestr(entry, text)
        else:
            for entry, text in files.items():
                (path / entry).parent.mkdir(parents=True, exist_ok=True)
                (path / entry).write_text(text)
        if saved:
            os.utime(path, (saved, saved))
        return name

    def grade(self, *names):
        """Returns the run's notes."""
        attempts, notes = collect([self.root / it for it in names], "hw", skip=self.root / "out")
        intake = take_in(settle(attempts), self.counting, self.last_read)
        self.counting = intake.attempts
        for path in {it.path for it in attempts}:
            self.last_read[str(path)] = [it.key for it in attempts if it.path == path]
        self.students |= {it["id"]: it for it in intake.students}
        self.work |= {id: [read(it) for it in files] for id, files in intake.files.items()}
        return " ".join([*intake.notes, *notes])


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


NAMES = {
    "canvas": "s{id}_{id}_9{id}{n}_{file}",
    "canvas-team": "team_{n}_{id}_9{id}{n}_{file}",
    "canvas-quiz": "s{id}_question_88_9{id}{n}_{file}",
    "moodle": "Synthetic_{id}_assignsubmission_file/{file}",
    "moodle-flat": "Synthetic_{id}_assignsubmission_file_{file}",
    "blackboard": "HW_1_{id}_attempt_2031-02-0{n}-21-05-00_{file}",
    "brightspace": "{id}-88410 - Synthetic - Feb {n}, 2031 905 PM/{file}",
    "brightspace-flat": "{id}-88410 - Synthetic- Feb {n}, 2031 905 PM - {file}",
}
CHOSEN_NAMES = [
    "x_LATE_4217_9999_hw.ipynb",
    "4217_942171_hw.ipynb",
    "LATE_4217_text.html",
    "text.html",
    "2031_02_03.ipynb",
    "4217_question_1_2_hw.ipynb",
    "anon_x7KpQ_9999_hw.ipynb",
    "x_4217_assignsubmission_file_hw.ipynb",
    "4217_attempt_2031-02-09-21-05-00_hw.ipynb",
    "4217_attempt_2031-02-09-21-05-00.txt",
    "4217-1 - Ida - Feb 9, 2031 905 PM - hw.ipynb",
    "submission_metadata.yml",
    RECORD,
]


@pytest.mark.parametrize("kind", NAMES)
@pytest.mark.parametrize("chosen", CHOSEN_NAMES)
def test_no_name_that_a_student_chooses_changes_whose_work_it_is(runs, kind, chosen):
    own = [NAMES[kind].format(id=4301, n=1, file=it) for it in (chosen, f"b{chosen}", f"c{chosen}")]
    other = NAMES[kind].format(id=4217, n=1, file="hw.ipynb")
    runs.grade(runs.put("d.zip", [other, *own]))
    assert {id: sorted(texts) for id, texts in runs.work.items()} == {
        "4217": [other],
        "4301": sorted(own),
    }
    assert not any(it["late_flag"] for it in runs.students.values())


@pytest.mark.parametrize("kind", [it for it in NAMES if it != "canvas-quiz"])
@pytest.mark.parametrize("chosen", CHOSEN_NAMES)
def test_nor_in_a_file_or_folder_that_is_given_alone(runs, kind, chosen):
    name = NAMES[kind].format(id=4301, n=1, file=chosen)
    runs.put("d", [name])
    for path in {name, name.partition("/")[0]}:
        runs.grade(f"d/{path}")
        assert runs.work == {"4301": [name]}
        assert one_pulled([runs.root / "d" / path]) is None


def test_a_short_canvas_id_is_no_part_of_the_name(runs):
    names = ["ida_4217_9001_hw.ipynb", "eve_43_9005_4217_9999_hw.ipynb"]
    runs.grade(runs.put("d.zip", names))
    assert runs.work == {"4217": names[:1], "43": names[1:]}


@pytest.mark.parametrize("kind", NAMES)
def test_a_later_attempt_given_alone_replaces_the_downloads(runs, kind):
    first = [NAMES[kind].format(id=id, n=1, file="hw.ipynb") for id in (4217, 4300)]
    later = NAMES[kind].format(id=4300, n=2, file="hw.ipynb")
    runs.put("alone", {later: "later"})
    for paths in (["d.zip"], [f"alone/{later.partition('/')[0]}"], ["d.zip"]):
        runs.put("d.zip", {zipfile.ZipInfo(it, (2031, 2, 1, 0, 0, 0)): it for it in first})
        runs.grade(*paths)
    assert runs.work == {"4217": first[:1], "4300": ["later"]}


@pytest.mark.parametrize("other", ["smith", "jones"])
def test_a_file_given_alone_never_goes_to_the_end_of_its_owners_username(tmp_path, other):
    desk, name = Desk(tmp_path), NAMES["blackboard"].format
    first = {name(id=id, n=1, file="hw.ipynb"): work(WRONG) for id in ("j_smith", other)}
    desk.download("d.zip", first)
    desk.grade()
    (later := tmp_path / name(id="j_smith", n=2, file="hw.ipynb")).write_bytes(work(RIGHT))
    assert "may be the work of j_smith or of smith" in desk.grade(later.name, ok=False)
    desk.grade(later.rename(tmp_path / "j_smith.ipynb").name)
    scores = {row["student"]: row["double"] for row in desk.rows("out/grades.csv")}
    assert scores == {"j_smith": "10", other: "0"}


def test_files_of_one_attempt_that_are_each_given_alone_stay_together(runs):
    names = ["bo_4300_9002_hw.ipynb", "bo_4300_9003_helpers.py", "ida_LATE_4217_9001_hw.ipynb"]
    runs.put("d", names)
    runs.grade(*(f"d/{name}" for name in names))
    assert runs.work == {"4300": [names[1], names[0]], "4217": names[2:]}
    assert runs.students["4217"]["late_flag"]


def test_a_students_zip_given_alone_is_not_opened_as_a_class(runs):
    name = runs.put("eve_4301_9005_hw.zip", ["ida_4217_9999_hw.ipynb", "bo_4300_9998_hw.ipynb"])
    [attempt], notes = collect([runs.root / name], "hw", skip=runs.root / "out")
    assert (attempt.authors[0].id, attempt.files[0].name) == ("4301", "hw.zip")
    assert "rename it" in notes[0]


@pytest.mark.parametrize(
    "stems",
    [["4217"], ["ida_101_2_hw"], ["hw_2_2031_02_03T21_05"], ["ida_101_2031_hw", "bo_101_2031_hw"]],
)
def test_plain_files_given_alone_keep_their_stems(runs, stems):
    runs.put("d", [f"{stem}.ipynb" for stem in stems])
    runs.grade(*(f"d/{stem}.ipynb" for stem in stems))
    assert set(runs.work) == set(stems)


def moodle(text, day):
    name = NAMES["moodle"].format(id=101, file="hw.ipynb")
    return {zipfile.ZipInfo(name, (2031, 2, day, 12, 0, 0)) if day else name: text}


@pytest.mark.parametrize("order", ["new old", "old new", "new+old"])
def test_moodles_own_dates_outweigh_the_time_of_its_zip(runs, order):
    runs.put("new.zip", moodle("new", 5), saved=1e9)
    runs.put("old.zip", moodle("old", 1), saved=2e9)
    for run in order.split():
        runs.grade(*(f"{name}.zip" for name in run.split("+")))
    assert runs.work == {"101": ["new"]}


@pytest.mark.parametrize("order", ["a b", "b a", "a+b"])
@pytest.mark.parametrize("suffix", ["", ".zip"])
def test_staff_are_told_where_the_time_of_a_file_decides(runs, order, suffix):
    runs.put(f"a{suffix}", moodle("a", 1 if suffix else 0), saved=1e9)
    runs.put(f"b{suffix}", moodle("b", 1 if suffix else 0), saved=2e9)
    notes = [runs.grade(*(name + suffix for name in run.split("+"))) for run in order.split()]
    assert runs.work == {"101": ["b"]}
    assert "101" in notes[-1]


@pytest.mark.parametrize("word", ["poging", "Versuch", "försök", "尝试"])
def test_blackboard_in_any_language(runs, word):
    folder = "gradebook_ML_Homework_2031-02-04-10-00-00"  # As the download unpacks.
    names = [f"HW1_{it}_{word}_2031-02-03-{at}-05-00_hw.ipynb" for it, at in [("ida", 20), ("ida", 21), ("bo", 21)]]  # fmt: skip
    runs.grade(runs.put(folder, names))
    assert runs.work == {"ida": names[1:2], "bo": names[2:]}
    assert runs.students["bo"]["submitted_at"] == "2031-02-03T21:05:00"


@pytest.mark.parametrize(
    "date",
    [
        "Feb 3, 2031 905\u202fPM",
        "3 February 2031 21_05",
        "2031-02-03 2105",
        "03.02.2031 21.05",
        "3 févr. 2031 21 h 05",
        "3 février 2031 à 21h05",
        "3 de febrero de 2031 905 p. m.",
        "3 de fev de 2031 2105",
        "2031年2月3日 2105",
    ],
)
@pytest.mark.parametrize("dash", [" - ", "- "])
def test_brightspaces_dates(runs, date, dash):
    runs.grade(runs.put("d.zip", [f"6021-88410 - Ida Sample-Li{dash}{date}/hw.ipynb"]))
    student = runs.students["6021"]
    assert (student["name"], student["submitted_at"]) == ("Ida Sample-Li", "2031-02-03T21:05:00")


@pytest.mark.parametrize("date", ["4 xyz 2031 2105", "04-02-2031 2105"])
@pytest.mark.parametrize("order", ["both", "timed unread", "unread timed"])
def test_staff_are_told_where_a_time_cannot_be_read(runs, date, order):
    timed, unread = (f"6021-1 - Ida - {it}/hw.ipynb" for it in ("Feb 3, 2031 905 PM", date))
    downloads = {"both": [timed, unread], "timed": [timed], "unread": [unread]}
    notes = [runs.grade(runs.put(f"{name}.zip", downloads[name])) for name in order.split()]
    assert "does not tell" in notes[-1] and "6021" in notes[-1]


class Unflagged(zipfile.ZipInfo):
    """An entry as Windows writes it, with no word of its encoding."""

    def __init__(self, name, encoding, has_unicode_path=False):
        super().__init__(name)
        raw = name.encode(encoding, "replace")
        self.filename = raw.decode("cp437")
        if has_unicode_path:
            field = b"\1" + zlib.crc32(raw).to_bytes(4, "little") + name.encode()
            self.extra = b"up" + len(field).to_bytes(2, "little") + field

    def _encodeFilenameFlags(self):
        return self.filename.encode("cp437"), self.flag_bits


@pytest.mark.parametrize(
    ("stems", "how"),
    [
        (["josé", "zoë"], ["cp437"]),
        (["søren", "João"], ["cp850"]),
        (["josé", "李明"], ["utf-8"]),
        (["Иван", "Олег"], ["cp866", True]),
    ],
)
def test_accents_in_a_zip(runs, stems, how):
    runs.grade(runs.put("d.zip", {Unflagged(f"class/{it}.ipynb", *how): it for it in stems}))
    assert runs.work == {it: [it] for it in stems}


def put_tar(path, files):
    """A file whose content is None is a link."""
    method = {"tar": "", "tgz": "gz"}.get(path.suffix[1:], path.suffix[1:])
    with tarfile.open(path, f"w:{method}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if content is None:
                member.type, member.linkname = tarfile.SYMTYPE, str(path)
            else:
                member.size = len(content)
            archive.addfile(member, io.BytesIO(content or b""))
    return path


@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tgz", "tar.bz2", "tar.xz"])
def test_a_class_in_a_tar_file(runs, suffix):
    files = {"./class/zoë.ipynb": b"z", "./class/bo/hw.ipynb": b"b", "./class/._bo": b""}
    runs.grade(put_tar(runs.root / f"d.{suffix}", files).name)
    assert runs.work == {"zoë": ["z"], "bo": ["b"]}


def test_forked_workers_read_one_tar_file(tmp_path):
    texts = {f"{n:03}.ipynb": str(n) * 999 for n in range(400)}
    path = put_tar(tmp_path / "d.tgz", {name: text.encode() for name, text in texts.items()})
    files = [it.files[0] for it in settle(collect([path], "hw", skip=tmp_path / "out")[0])]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(read, files, 1) == list(texts.values())


def test_a_tar_file_leads_nowhere_else(tmp_path):
    path = put_tar(tmp_path / "d.tar", {"../../bo.ipynb": b"b", "/ida.ipynb": None})
    bo, ida = settle(collect([path], "hw", skip=tmp_path / "out")[0])
    assert [it.name for it in bo.files] == ["bo.ipynb"]
    with pytest.raises(Ungradable, match="it is a link"):
        unpack(ida.files, tmp_path / "work", Limits())


@pytest.mark.parametrize(("suffix", "cut"), [("tar", 2048), ("tar", 2100), ("tgz", -6), ("tar.xz", 60)])  # fmt: skip
def test_a_tar_file_that_is_cut_short_loses_nobody_in_silence(runs, suffix, cut):
    path = put_tar(runs.root / f"d.{suffix}", {f"{it}.ipynb": b"x" for it in "abc"})
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(UserError, match="damaged"):
        runs.grade(path.name)


def test_a_tar_file_has_limits(runs, monkeypatch):
    monkeypatch.setattr("autograder._submissions.files._MOST_TAR_MB", 1)
    with pytest.raises(UserError, match="more than 1 MB"):
        runs.grade(put_tar(runs.root / "d.tgz", {"a.ipynb": bytes(2**21)}).name)
    with pytest.raises(UserError, match="damaged"):
        runs.grade(put_tar(runs.root / "e.tgz", {"a" * 2**21: b""}).name)


def test_one_students_tar_file_is_not_a_class(tmp_path):
    path = put_tar(tmp_path / "ida.tar.gz", {"hw.ipynb": b"", "helpers.py": b""})
    [attempt], _ = collect([path], "hw", skip=tmp_path / "out")
    assert (attempt.authors[0].id, attempt.files[0].name) == ("ida", "ida.tar.gz")


def test_any_damage_to_a_kept_zip_is_seen_and_repaired(runs):
    runs.put("d", {"ida/hw.ipynb": "one", "ida/helpers.py": "two"})
    [submission] = settle(collect([runs.root / "d"], "hw", skip=runs.root / "out")[0])
    keep(submission.files, path := runs.root / "kept.zip", Limits())
    sound = path.read_bytes()
    cuts = [sound[:at] for at in range(len(sound))]
    flips = [sound[:at] + bytes([byte ^ 0x41]) + sound[at + 1 :] for at, byte in enumerate(sound)]
    for number, damaged in enumerate([*cuts, *flips]):
        (path := runs.root / f"{number}.zip").write_bytes(damaged)
        if kept(path) is None:
            keep(submission.files, path, Limits())
        assert {it.name: read(it) for it in kept(path)} == {"hw.ipynb": "one", "helpers.py": "two"}


def test_a_record_of_a_newer_pull_is_refused(runs):
    with pytest.raises(UserError, match="newer autograder"):
        runs.grade(runs.put("d", {RECORD: json.dumps({"format": 2})}))


def test_the_command_grades_a_tar_file_and_then_a_file_alone(tmp_path):
    desk = Desk(tmp_path)
    files = {"s_101_9001_hw.ipynb": work(RIGHT), "s_102_9002_hw.ipynb": work(WRONG)}
    desk.grade(put_tar(tmp_path / "d.tar.gz", files).name)
    assert desk.scores() == {"101": 10, "102": 0}
    (tmp_path / "s_102_9010_hw.ipynb").write_bytes(work(RIGHT))
    desk.grade("s_102_9010_hw.ipynb")
    desk.run("accept out --yes")
    assert desk.scores() == {"101": 10, "102": 10}


def test_staff_hear_when_another_folder_replaces_work_of_the_same_name(runs):
    runs.grade(runs.put("labA", {"smith.ipynb": "first", "ida.ipynb": "ida"}))
    assert runs.grade(runs.put("labA", {"smith.ipynb": "corrected"})) == ""
    said = runs.grade(runs.put("labB", {"smith.ipynb": "other", "bo.ipynb": "bo"}))
    assert "another folder replaced that of smith." in said
