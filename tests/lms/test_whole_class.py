"""250 students, from `pull` to `push`, through every fault at once."""

import re
import signal
import threading
from datetime import timedelta

import pytest
from lms.canvas_stand_in import Canvas
from lms.course import BOTH, CODE, EARLY, LATE, course_in
from lms.stand_in import DUE, Person

IDS = range(1001, 1251)
ABSENT, TARDY, EXTENDED, OVERRIDDEN = 1250, 1249, 1248, 1247


def person(id):
    group = f"Team {(id - 1001) // 4}" if id <= 1200 else f"Alone {id}"
    later = DUE + timedelta(days=3)
    due, extension = (later if id == who else None for who in (OVERRIDDEN, EXTENDED))
    return Person(id, f"Synthetic {id}", group, due, extension)


def owner(id):
    return id - (id - 1001) % 4 if id <= 1200 else id


def points(id):
    return 10 if id >= OVERRIDDEN else list(CODE)[owner(id) % 3]


def too_many():
    return "Rate Limit Exceeded", 429, {"Retry-After": "0"}


def broken():
    return "Internal Server Error", 500


@pytest.mark.parametrize("kind", BOTH)
def test_each_student_ends_with_their_own_grade_and_one_page(kind, tmp_path):
    with course_in(kind, tmp_path, people=list(map(person, IDS)), is_team=True) as course:
        lms = course.lms
        for id in sorted({owner(id) for id in IDS} - {ABSENT}):
            course.hand_in(id, points(id), LATE if id >= OVERRIDDEN else EARLY)

        lms.fail("list", too_many, times=2)
        lms.fail("download", broken, skip=20)
        said = course.pull()
        assert "Fetched 99 of 99 submissions" in said
        assert "250 students: 1 late, 1 with no work." in said
        assert ("Test Student" in said) == (kind is Canvas)
        paged = "page=3" if kind is Canvas else "server.php"
        assert any(paged in call.url for call in lms.calls)
        course.grade("download")
        course.mark(*(f"{id},why,{id % 11},For {id}." for id in {owner(id) for id in IDS[:-1]}))

        # The kill comes when a save has taken effect, and before its answer is sent.
        process, started = None, threading.Event()

        def kill():
            started.wait()
            process.kill()
            process.wait()

        lms.fail("save", kill, skip=41, is_after=True)
        process = course.start("push out --yes")
        started.set()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        assert 0 < sum(score is not None for score in course.in_the_lms().values()) < 249

        lms.fail("save", too_many, skip=3, times=2)
        lms.fail("save", broken, skip=10)
        lms.fail("save", broken, skip=20, times=3, is_after=True)
        lms.fail("upload", broken, skip=30, is_after=True)
        lms.fail("save", lms.expire_token, skip=90, is_after=True)
        said = course.run("push out --yes", ok=False)
        assert "does not accept the token" in said and "Push again" in said

        lms.renew_token()
        said = course.run("push out --yes")
        waiting = int(re.search(r"To send to (\d+)", said)[1])
        assert "and read each back" in said and said.count(" (Synthetic ") > waiting > 30

        for id in IDS[:-1]:
            raw = points(id) + owner(id) % 11
            assert lms.grade_of(id) == pytest.approx(5 * raw * (0.8 if id == TARDY else 1)), id
            page = course.page_of(id)
            assert f"Synthetic {id}</bdi>" in page and f"WORK-OF-{owner(id)}-" in page
            assert len(lms.comments_of(id)) == (kind is Canvas)
        assert (lms.grade_of(ABSENT), lms.pages_of(ABSENT)) == (None, [])

        saves = lms.count("save")
        assert "Already up to date: 249 students" in course.run("push out --yes")
        assert lms.count("save") == saves
        assert not any(call.has_token for call in lms.calls if call.server == "storage")
        assert not any(lms.token in call.url for call in lms.calls)
        stored = (path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
        assert not any(lms.token.encode() in content for content in stored)
