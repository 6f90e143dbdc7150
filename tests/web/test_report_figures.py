from dataclasses import replace

from bs4 import BeautifulSoup
from synthetic_class import MEAN, Given, gradebook, missing, unreadable, work
from synthetic_records import answer

from autograder._checks.findings import Finding, Place, joined, quoted
from autograder._explain.faults import OPERATOR
from autograder._gradebook.matters import open_matters
from autograder._model.result_json import from_json, to_json
from autograder._web import summary
from autograder._web.pages import write_feedback_pages, write_staff_pages


def titles(book):
    return [matter[0].sentence() for matter in open_matters(book)]


def test_mistakes_are_grouped_by_their_ids_whatever_their_wording():
    causes = [("mean", MEAN), ("sign", "The sign."), ("sign", "The sign, reworded.")]
    answers = [answer(0, cause=Finding(id, label)) for id, label in causes]
    book = gradebook(*(work(f"s{n}", nll=it) for n, it in enumerate([*answers, answer(0)])))
    assert [(it.label, it.students) for it in summary.mistakes_across_questions(book)] == [
        ("The sign.", ["s1", "s2"]),
        (MEAN, ["s0"]),
    ]


def explained(cause, **fields):
    return answer(5, cause=cause, is_explained=True, **fields)


def in_both(id, sigmoid, nll):
    both = work(id, nll=nll)
    both.result["questions"]["sigmoid"] = sigmoid
    return both._replace(result=from_json(to_json(both.result, id, None)))


def test_one_mistake_is_counted_once_across_questions_and_assignments():
    sign = Finding("result", "The result {how}.", how=Finding("sign", "has the wrong sign"))
    mean = Finding("over_n", "It is a mean.")
    two_slips = explained(
        joined("slips", [sign, mean], " "),
        findings=[it.but(effect="deduct", points=2.5) for it in (sign, mean)],
    )
    adopted = Finding("about", "`{name}`: {what}", name="f", what=sign)
    book = gradebook(
        in_both("a", explained(sign), explained(sign)),
        in_both("b", answer(), two_slips),
        in_both("c", explained(adopted), answer()),
    )
    first, second = summary.mistakes_across_questions(book)
    assert (first.label, first.questions) == ("The result has the wrong sign.", ["sigmoid", "nll"])
    assert (first.students, second.students) == (["a", "b", "c"], ["b"])
    later = gradebook(work("z", nll=explained(sign)))
    later.rules = replace(later.rules, assignment=replace(later.rules.assignment, name="hw3"))
    assert [it.key for it in summary.mistakes_across_questions(later)] == [first.key]


def test_a_declared_mistake_goes_by_its_hint_and_not_its_name():
    def declared(name, hint):
        return explained(quoted("mistake", hint, name))

    book = gradebook(
        in_both("a", declared("mean_loss", MEAN), declared("mean_gradient", MEAN)),
        in_both("b", declared("wrong", "Mirrored."), declared("wrong", "Base two.")),
    )
    found = {it.label: it.questions for it in summary.mistakes_across_questions(book)}
    assert found == {MEAN: ["sigmoid", "nll"], "Mirrored.": ["sigmoid"], "Base two.": ["nll"]}


def test_vague_causes_stay_apart():
    line = Place("cell 1", 2, "return z")
    raises = Finding("raises", "It raises {error}{place}.", error="ValueError")
    repaired = explained(OPERATOR.finding.having(outputs="x").at(line))
    vague = [answer(0, cause=raises), explained(raises.at(line)), repaired, answer(0)]
    book = gradebook(*(in_both(f"s{n}", it, it) for n, it in enumerate(vague)))
    found = summary.mistakes_across_questions(book)
    assert [len(it.questions) for it in found] == [1, 1, 1, 1]
    book.rules = replace(book.rules, assignment=replace(book.rules.assignment, name="hw3"))
    assert len({it.key for it in found + summary.mistakes_across_questions(book)}) == 8


def test_undiagnosed_answers_are_grouped_by_outputs():
    answers = [
        *(answer(0, outputs=it, code=f"code {n}") for n, it in enumerate("abb")),
        answer(0, MEAN, outputs="b"),
        answer(0, answered=False),
        answer(),
    ]
    book = gradebook(*(work(f"s{n}", nll=it) for n, it in enumerate(answers)))
    assert [(it.students, it.example["code"]) for it in summary.undiagnosed(book)] == [
        (["s1", "s2"], "code 1"),
        (["s0"], "code 0"),
    ]


def test_missing_and_unreviewed_work_is_in_no_figure():
    book = gradebook(
        work("a"),
        work("b", nll=answer(0)),
        missing("c"),
        unreadable("d"),
    )
    scores = summary.distribution(book)
    assert (scores.is_final, scores.max_score, scores.mean) == (False, 20, 15)
    assert scores.counts == [0, 0, 0, 0, 0, 1, 0, 0, 0, 1]
    nll = summary.question_rates(book)[1]
    assert (nll.points, nll.full_marks, nll.unanswered) == ([10, 0], 1, 0)
    assert (nll.passed["examples", True], nll.ran["examples", True]) == (1, 2)


def test_a_marked_class_shows_final_scores_and_needs_nobody():
    book = gradebook(work("a", marks={"why": Given(4)}, days_late=1))
    scores = summary.distribution(book)
    assert (scores.is_final, scores.max_score, scores.median) == (True, 25, 21.6)
    assert titles(book) == []


def test_what_needs_a_person_comes_in_order():
    failing = [work(f"s{n}", nll=answer(0)) for n in range(10)]
    failing[0] = work("late", nll=answer(0), late_flag=True)
    failing[0].result["protections"]["network"] = False
    book = gradebook(
        *failing,
        work("changed", marks={"why": Given(4, is_on_another_answer=True)}),
        missing("missing"),
        unreadable("review"),
        notes=["stray.txt belongs to nobody."],
    )
    assert titles(book) == [
        "1 mark to confirm",
        "1 submission to review: It could not be graded.",
        "11 answers to mark",
        "1 student handed in nothing",
        "1 submission flagged late",
        "1 note on the download",
        "1 sandbox protection did not hold",
        "2 checks that nearly everyone fails",
    ]


def test_pages_depend_on_the_gradebook_alone(tmp_path):
    def written(folder):
        book = gradebook(work("a"), missing("b"))
        write_feedback_pages(book, folder)
        write_staff_pages(book, folder, [])
        return {str(it.relative_to(folder)): it.read_bytes() for it in folder.rglob("*.html")}

    pages = written(tmp_path / "one")
    assert set(pages) == {"report.html", "feedback/a.html", "written/why.html"}
    assert pages == written(tmp_path / "two")


def test_the_report_names_people(tmp_path):
    write_staff_pages(
        gradebook(work("a", nll=answer(0, MEAN)), work("b", nll=answer(0))), tmp_path, []
    )
    page = BeautifulSoup((tmp_path / "report.html").read_text(), "html.parser")
    links = [(it.text, it["href"]) for it in page.select(".who a")]
    assert links == [("Synthetic a (a)", "feedback/a.html"), ("Synthetic b (b)", "feedback/b.html")]
