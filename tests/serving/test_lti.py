"""LTI 1.3 between `autograder serve` and a stand-in platform: launches, the roster and grades."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from flask import redirect
from lti_platform import (
    CLAIM,
    CLIENT,
    COURSE,
    DEPLOYMENT,
    GRADES,
    ROLE,
    ROSTER,
    TEACHER,
    Platform,
    User,
    new_key,
)
from marking_app import words
from serving_desk import Server, ServingDesk, until
from ta_desk import RIGHT, WRONG

from autograder._marking.state import handle

pytestmark = pytest.mark.filterwarnings("ignore:Passing a key that is not a jwt.Key")
IDS = f"--client-id {CLIENT} --deployment {DEPLOYMENT}"


class Course:
    """A server with hw1 open to 101, 102 and 103, and the LMS that it knows."""

    def __init__(self, desk, server, lms):
        self.desk, self.server, self.lms = desk, server, lms

    def lti(self, flags="", ok=True):
        return self.desk.run(f"lti fall {flags}", ok)

    def wait_for(self, text):
        """What `autograder lti` says, once it says this."""
        return until(lambda: text in (said := self.lti()) and said)

    def read_roster(self, count=3):
        assert "This link works" in said(self.lms.launch(TEACHER))
        return self.wait_for(f"Its roster has {count} student")

    def students(self):
        return [row["student"] for row in self.desk.rows("fall/links.csv")]

    def signs_in_as(self, user):
        page = self.lms.launch(user)
        assert page.status_code == 200, said(page)
        rows = self.desk.rows("fall/links.csv")
        return next(it["student"] for it in rows if page.url == f"{it['link']}/work/hw1")

    def all_hand_in(self):
        """102 gets 0, and the others 10 of the 20 points."""
        for id, code in {"101": RIGHT, "102": WRONG, "103": RIGHT}.items():
            self.server.as_student(id).hand_in(code, answer="")
        self.server.wait_for_the_queue()


@contextmanager
def course_in(path, flags=f"--moodle {{url}} {IDS} --course {COURSE} --trust-usernames"):
    desk = ServingDesk(path)
    desk.open()
    with Server(path / "fall") as server, Platform(server.port) as lms:
        course = Course(desk, server, lms)
        if flags:
            course.lti(flags.format(url=lms.url))
        yield course


@pytest.fixture
def course(tmp_path):
    with course_in(tmp_path) as it:
        yield it


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """For tests that change nothing."""
    with course_in(tmp_path_factory.mktemp("lti")) as it:
        it.read_roster()
        yield it


def said(page):
    return words(BeautifulSoup(page.content, "html.parser").main)


def assert_refused(page, why):
    assert (page.status_code, page.history) == (403, [])
    assert why in said(page)
    assert "/s/" not in page.text


def test_the_command_and_the_pages_lead_through_the_setting_up(tmp_path):
    with course_in(tmp_path, flags="") as course:
        lms = course.lms
        assert course.server.request(f"{lms.tool}/keys")[0] == 404
        steps = course.lti()
        for it in (f"{lms.tool}/launch", f"{lms.tool}/login", f"{lms.tool}/keys", "PUBLIC KEY"):
            assert it in steps
        assert "PRIVATE" not in steps
        assert "Describe the LMS first" in course.lti(f"--course {COURSE}", ok=False)
        assert "Give --client-id, --deployment too" in course.lti(f"--moodle {lms.url}", ok=False)
        assert "Give --issuer, --login-url" in course.lti(f"--site {lms.url} {IDS}", ok=False)
        assert "https://" in course.lti(f"--moodle http://lms.invalid {IDS}", ok=False)
        assert "no course is tied yet" in course.lti(f"--moodle {lms.url}/ {IDS}")

        # Any teacher of the LMS could get this far, so their launch ties nothing.
        assert_refused(lms.launch(TEACHER), f"autograder lti fall --course={COURSE}")
        assert_refused(lms.launch("11"), "not tied to this course")
        assert "not read yet" in course.lti(f"--course={COURSE} --trust-usernames")
        assert "names “hw9”, which is not open" in said(lms.launch(TEACHER, "hw9"))
        assert "hw1 has no column there" in course.lti()
        page = lms.launch(TEACHER, "HW1")
        assert "takes students to hw1, and gets the grades" in said(page)
        assert "/s/" not in page.text and course.server.link not in page.text
        assert "(Synthetic <b>course</b>)" in course.wait_for("Its roster has 3 students")
        assert course.signs_in_as("11") == "101"


def test_a_launch_ends_at_the_students_own_page(shared):
    assert [shared.signs_in_as(user) for user in ("11", "12", "13")] == ["101", "102", "103"]
    home = f"{shared.server.student_link('102')}/"
    assert shared.lms.launch("12", "").url == shared.lms.launch("12", "hw2").url == home
    target = {f"{CLAIM}target_link_uri": f"{shared.lms.tool}/launch?assignment=hw1"}
    assert shared.lms.launch("12", "", claims=target).url == f"{home}work/hw1"


def test_a_platforms_clock_may_be_ahead(shared):
    assert shared.lms.launch("11", claims={"iat": int(time.time()) + 30}).status_code == 200


@pytest.mark.parametrize(
    ("claims", "why"),
    [
        ({"exp": 1_000_000_000}, "It has expired"),
        ({"exp": None}, "not a complete"),
        ({"nonce": "another"}, "another login"),
        ({"nonce": None}, "not a complete"),
        ({"iss": "https://lms.invalid"}, "does not come from this course's LMS"),
        ({"aud": "client-2"}, "another tool"),
        ({"aud": ["client-2", CLIENT]}, "another tool"),
        ({"aud": [CLIENT, "client-2"], "azp": "client-2"}, "another tool"),
        ({"aud": None}, "another tool"),
        ({f"{CLAIM}deployment_id": "2"}, "another deployment"),
        ({f"{CLAIM}context": {"id": "8"}}, "not tied to this course"),
        ({f"{CLAIM}context": None}, "not tied to this course"),
        ({"sub": None}, "not a complete"),
        ({f"{CLAIM}version": "1.1"}, "not a complete"),
        ({f"{CLAIM}roles": 5}, "not a complete"),
        ({f"{CLAIM}roles": []}, "Only the course's students"),
        ({f"{CLAIM}roles": [f"{ROLE}Mentor"]}, "Only the course's students"),
        (
            {
                f"{CLAIM}roles": [
                    "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Learner"
                ]
            },
            "Only the course's students",
        ),
    ],
    ids=str,
)
def test_a_launch_with_a_wrong_claim_opens_nothing(shared, claims, why):
    assert_refused(shared.lms.launch("11", claims=claims), why)


@pytest.mark.parametrize(
    "how",
    [
        {"key": new_key()},
        {"kid": "key-2"},
        {"algorithm": "none"},
        {"algorithm": "HS256", "key": "a secret that is long enough for HMAC"},
    ],
    ids=["another key", "an unknown key", "no signature", "a shared secret"],
)
def test_a_wrongly_signed_launch_opens_nothing(shared, how):
    page = shared.lms.launch("11", sign=lambda claims: shared.lms.sign(claims, **how))
    assert_refused(page, "does not bear the LMS's signature")


def test_a_changed_or_garbled_launch_opens_nothing(shared):
    def as_another_user(claims):
        header, _, signature = shared.lms.sign(claims).split(".")
        return ".".join([header, shared.lms.sign(claims | {"sub": "12"}).split(".")[1], signature])

    assert_refused(shared.lms.launch("11", sign=as_another_user), "signature")
    for token in ("", "a.b.c", "W10.W10.", "é"):
        assert_refused(shared.lms.launch("11", sign=lambda _, it=token: it), "not a complete")


def test_a_launch_works_once_and_only_in_the_browser_that_began_it(shared):
    lms = shared.lms
    browser, fields = lms.begin("11")
    assert lms.finish(browser, fields).status_code == 200
    assert_refused(lms.finish(browser, fields), "It was used before")
    browser, fresh = lms.begin("11")
    assert_refused(lms.finish(browser, fresh | {"id_token": fields["id_token"]}), "another login")
    assert_refused(lms.finish(browser, lms.begin("12")[1]), "another browser")
    assert_refused(lms.finish(browser, {}), "did not begin here")
    login = browser.get(f"{lms.tool}/login?iss=https://lms.invalid&login_hint=11")
    assert_refused(login, "does not come from this course's LMS")


def test_logins_expire_and_the_oldest_make_room():
    from autograder._portal.lti.protocol import Logins

    brief, few = Logins(seconds=0), Logins(most=2)
    for state in "abc":
        brief.add(state, "nonce"), few.add(state, "nonce")
    assert [brief.take("c"), few.take("a"), few.take("b"), few.take("b")] == ["", "", "nonce", ""]


def test_from_a_frame_the_page_opens_in_a_new_window(shared, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{shared.lms.url}/course?user=12")
        with context.expect_page() as opened:
            page.frame_locator("iframe").get_by_role("link", name="in a new window").click()
        opened.value.wait_for_url(f"{shared.server.student_link('102')}/work/hw1")
        page.goto(shared.lms.link(TEACHER))
        page.get_by_role("heading", name="This link works").wait_for()
        assert Axe().run(page).response["violations"] == []


def test_the_class_follows_the_roster(course):
    users = course.lms.users
    users["14"], users["15"] = User("Synthetic D", "104"), User("Synthetic E", "105", "Mentor")
    course.read_roster(4)
    assert course.students() == ["101", "102", "103", "104"]
    course.all_hand_in()
    gone = course.server.as_student("102")

    left, users["13"].status = users.pop("12"), "Inactive"
    course.read_roster(2)
    assert course.students() == ["101", "104"]
    assert gone.get().status_code == 403

    # Somebody who is back need not wait for the next reading, and finds their work.
    users["12"], users["16"] = left, User("Synthetic F", "106")
    assert [course.signs_in_as("12"), course.signs_in_as("16")] == ["102", "106"]
    assert "Attempt 1" in gone.page("work/hw1").text


def test_a_list_that_is_not_whole_withdraws_nobody(course):
    lms = course.lms
    course.read_roster()
    with Platform(course.server.port) as other:
        for answer, why in [
            (("", 500), "HTTP 500"),
            ("<html>", "not what LTI 1.3 describes"),
            ({"context": {"id": "8"}, "members": []}, "another course's list"),
            (redirect(other.url), "The server does not call it"),
        ]:
            lms.interfere = lambda request, it=answer: "from" in request.args and it
            lms.launch(TEACHER)
            assert "nobody was withdrawn" in course.wait_for(why)
        lms.interfere = lambda _: {"context": {"id": COURSE}, "members": []}
        lms.launch(TEACHER)
        course.wait_for("lists no students")
    assert course.students() == ["101", "102", "103"]
    lms.interfere = lambda _: None
    until(lambda: "failed" not in course.lti())


def test_what_a_student_can_type_makes_no_match(course):
    users = course.lms.users
    users["11"] = User("Synthetic A", "sa")
    users["12"] = User("Synthetic B", "sb")
    users["13"] = User("Synthetic-X", "103")  # A plain id may be the same by chance.
    users["14"] = User("Synthetic Y", "sy", id_number="102")
    status = course.read_roster(4)
    assert "LMS user 14 (Synthetic Y, sy, 102) may be 102 (Synthetic B)" in status
    for user in ("11", "12", "13", "14"):
        assert_refused(course.lms.launch(user), "must first confirm who you are")

    command = [sys.executable, "-m", "autograder", "lti", course.desk.path / "fall", "--confirm"]
    asked = subprocess.run(command, input="n\n", capture_output=True, text=True).stdout
    assert "user 11" in asked and "user 13" in asked and "user 12" not in asked
    assert_refused(course.lms.launch("11"), "must first confirm")
    subprocess.run(command, input="y\n", capture_output=True, text=True, check=True)
    assert "already the LMS's user 11" in course.lti("--same 12 101", ok=False)
    assert "no learner with the id 99" in course.lti("--new 99", ok=False)
    assert "cannot sign in" not in course.lti("--same 12 102 --new 14")
    assert [course.signs_in_as(it) for it in ("11", "12", "13", "14")] == [
        "101",
        "102",
        "103",
        "sy",
    ]

    # A match lasts, whatever the LMS calls them later.
    users["11"] = User("Synthetic B", "102")
    assert course.signs_in_as("11") == "101"


def test_a_username_makes_a_match_only_once_staff_vouch_for_them(tmp_path):
    with course_in(tmp_path, f"--moodle {{url}} {IDS} --course {COURSE}") as course:
        assert "give --trust-usernames" in course.read_roster()
        assert_refused(course.lms.launch("11"), "must first confirm who you are")
        assert "cannot sign in" not in course.lti("--trust-usernames")
        assert course.signs_in_as("11") == "101"


def test_where_the_roster_has_no_logins_a_launch_makes_the_match(course):
    course.lms.lists_logins = False
    course.lms.users["14"] = User("Synthetic D", "sd")
    assert "LMS user 11 (Synthetic A) may be 101" in course.read_roster(4)
    assert [course.signs_in_as("11"), course.signs_in_as("14")] == ["101", "lms-14"]
    assert "user 11" not in course.lti()
    course.desk.open(flags=course.desk.roster("101,Synthetic A,", "sd,Synthetic D,Lab C"))
    assert course.students() == ["101", "lms-14"]


def test_a_teacher_whom_the_roster_calls_a_learner_leaves_the_class_by_a_launch(course):
    users = course.lms.users
    users["3"] = User("Synthetic Assistant", "ta", "Instructor", is_non_editing=True)
    course.read_roster(4)
    assert "This link works" in said(course.lms.launch("3"))
    users["14"] = User("Synthetic D", "104")
    course.read_roster(4)
    assert course.students() == ["101", "102", "103", "104"]
    users["3"] = User("Synthetic Assistant", "ta")
    assert course.signs_in_as("3") == "ta"


def test_without_the_services_students_join_as_they_come(course):
    page = course.lms.launch(TEACHER, claims={ROSTER: None, GRADES: None})
    assert "offers no roster" in said(page) and "gives it no column" in said(page)
    course.lms.users["14"] = User("Synthetic D", "104")
    assert [course.signs_in_as("14"), course.signs_in_as("12")] == ["104", "102"]
    assert course.students() == ["101", "102", "103", "104"]


def test_only_what_is_published_reaches_the_gradebook(course):
    lms, server = course.lms, course.server
    del lms.users["13"]
    course.all_hand_in()
    assert "0 published grades sent to “Link to hw1”" in course.read_roster(2)
    server.publish("hw1")
    assert "nobody in the LMS is matched: 103" in course.wait_for("2 published grades sent")
    assert lms.gradebook() == {"11": 10, "12": 0}
    assert {it["scoreMaximum"] for _, it in lms.scores} == {20}

    # A whole round of the server's passes, in which it sends a joiner's grade and no changed one.
    def form(id, name):
        return server.page(f"in/hw1/student/{handle(id)}").select_one(name)

    server.submit(form("101", "#overrides"), **{"points:double": "4", "reason:double": "Read."})
    server.submit(form("102", "#excusal"), reason="Ill.")
    lms.users["13"] = User("Synthetic C", "103")
    course.read_roster()
    course.wait_for("3 published grades sent")
    assert lms.gradebook() == {"11": 10, "12": 0, "13": 10}

    server.publish("hw1")
    until(lambda: lms.gradebook() == {"11": 4, "12": None, "13": 10})
    course.wait_for("2 published grades sent")
    assert len(lms.scores) == 5


def test_grades_are_sent_again_after_a_failure_and_after_a_restart(course):
    lms, server = course.lms, course.server
    course.all_hand_in()
    course.read_roster()

    def refusing(*users, status):
        return lambda it: it.method == "POST" and it.json["userId"] in users and ("", status)

    lms.interfere = refusing("11", "12", "13", status=503)
    server.publish("hw1")
    course.wait_for("Failed for 101, 102, 103, and will be tried again: The LMS answered HTTP 503")

    # One student's refusal holds up nobody else, and a token that was withdrawn is replaced.
    lms.interfere = refusing("11", status=400)
    lms.tokens.clear()
    assert "Failed for 101, and" in course.wait_for("2 published grades sent")
    server.stop(signal.SIGKILL)
    lms.interfere = lambda _: None
    server.start()
    assert "Failed" not in course.wait_for("3 published grades sent")
    assert sorted(it["userId"] for _, it in lms.scores) == ["11", "12", "13"]


def test_a_copied_link_gets_no_grades_until_staff_untie_the_first(course):
    lms = course.lms
    course.all_hand_in()
    course.server.publish("hw1")
    lms.launch("11", column="a-students")
    course.read_roster()
    assert "--untie hw1" in said(lms.launch(TEACHER, column="copy"))
    course.wait_for("3 published grades sent")
    assert {column for column, _ in lms.scores} == {"hw1"}
    assert "hw2 has no column" in course.lti("--untie hw2", ok=False)
    course.lti("--untie hw1")
    lms.launch(TEACHER, column="copy")
    until(lambda: lms.gradebook("copy") == {"11": 10, "12": 0, "13": 10})


def test_another_lms_inherits_no_course_and_no_match(course):
    course.read_roster()
    with Platform(course.server.port) as other:
        assert "no course is tied yet" in course.lti(f"--moodle {other.url}")
        other.users["11"], other.users["12"] = other.users["12"], other.users["11"]
        course.lti(f"--course {COURSE} --trust-usernames")
        course.lms = other
        assert course.signs_in_as("11") == "102"


def test_canvas_matches_by_sis_id_and_is_told_when_the_work_came(tmp_path):
    urls = "--login-url {0}auth.php --token-url {0}token.php --keys-url {0}certs.php"
    flags = f"--canvas {{url}} --issuer {{url}} {urls.format('{url}/mod/lti/')} {IDS}"
    with course_in(tmp_path, f"{flags} --course {COURSE}") as course:
        lms = course.lms
        lms.users["11"] = User("Synthetic A", "", id_number="101")
        course.all_hand_in()
        assert "user 12" in course.read_roster()
        tester = [f"{ROLE}Learner", "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"]
        assert_refused(lms.launch("12", claims={f"{CLAIM}roles": tester}), "Only the course's")
        course.server.publish("hw1")
        ((_, score),) = until(lambda: lms.scores)
        submission = score["https://canvas.instructure.com/lti/submission"]
        receipt = course.server.as_student("101").json("attempt/hw1/1")
        assert (score["userId"], submission["new_submission"]) == ("11", False)
        assert submission["submitted_at"] == receipt["receipt"]["time"]
        assert "See that Canvas takes none too" in course.lti("")


def test_without_the_library_the_command_says_what_to_install(desk):
    desk.open()
    code = "import sys; sys.modules['pylti1p3'] = None; from autograder._cli import main; main()"

    def run(*words):
        command = [sys.executable, "-c", code, *words]
        return subprocess.run(command, cwd=desk.path, capture_output=True, text=True, timeout=120)

    assert 'pip install ".[lti]"' in run("lti", "fall").stderr
    desk.run(f"lti fall --moodle http://127.0.0.1:1 {IDS} --course {COURSE}")
    refused = run("serve", "fall", "--port", "0")
    assert refused.returncode == 1 and 'pip install ".[lti]"' in refused.stderr
