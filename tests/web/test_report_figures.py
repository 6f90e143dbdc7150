from autograder._gradebook.model import Mark
from synthetic_class import MEAN, answer, grade, gradebook, unscored

from autograder._gradebook.matters import open_matters
from autograder._store.database import ResultsFolder
from autograder._web import summary
from autograder._web.pages import write_pages


def titles(book):
    return [it.title for it in open_matters(book)]


def test_mistakes_are_grouped_by_their_ids_whatever_their_wording():
    causes = [("mean", MEAN), ("sign", "The sign."), ("sign", "The sign, reworded.")]
    answers = [answer(0, label, cause={"id": id, "label": label}) for id, label in causes]
    book = gradebook(*(grade(f"s{n}", nll=it) for n, it in enumerate([*answers, answer(0)])))
    assert [(it.label, it.students) for it in summary.diagnosed(book)] == [
        ("The sign.", ["s1", "s2"]),
        (MEAN, ["s0"]),
    ]


def test_undiagnosed_answers_are_grouped_by_outputs():
    answers = [
        *(answer(0, outputs=it, code=f"code {n}") for n, it in enumerate("abb")),
        answer(0, MEAN, outputs="b"),
        answer(0, answered=False),
        answer(),
    ]
    book = gradebook(*(grade(f"s{n}", nll=it) for n, it in enumerate(answers)))
    assert [(it.students, it.example["code"]) for it in summary.undiagnosed(book)] == [
        (["s1", "s2"], "code 1"),
        (["s0"], "code 0"),
    ]


def test_missing_and_unreviewed_work_is_in_no_figure():
    book = gradebook(
        grade("a"),
        grade("b", nll=answer(0)),
        unscored("c", "missing"),
        unscored("d", "needs_review"),
    )
    scores = summary.distribution(book)
    assert (scores.is_final, scores.max_score, scores.mean) == (False, 20, 15)
    assert scores.counts == [0, 0, 0, 0, 0, 1, 0, 0, 0, 1]
    nll = summary.question_rates(book)[1]
    assert (nll.points, nll.full_marks, nll.unanswered) == ([10, 0], 1, 0)
    assert (nll.passed["examples", True], nll.ran["examples", True]) == (1, 2)


def test_a_marked_class_shows_final_scores_and_needs_nobody():
    book = gradebook(grade("a", marks={"why": Mark(4, "", False)}, penalty=3, final_score=21))
    scores = summary.distribution(book)
    assert (scores.is_final, scores.max_score, scores.median) == (True, 25, 21)
    assert titles(book) == []


def test_what_needs_a_person_comes_in_order():
    failing = [grade(f"s{n}", nll=answer(0)) for n in range(10)]
    failing[0] = grade("late", nll=answer(0), is_lateness_open=True)
    failing[0].result["protections"]["network"] = False
    book = gradebook(
        *failing,
        grade("changed", marks={"why": Mark(4, "", True)}),
        unscored("missing", "missing"),
        unscored("review", "needs_review"),
        notes=["stray.txt belongs to nobody."],
    )
    assert titles(book) == [
        "1 submission to review: It could not be graded.",
        "1 mark on an answer that has changed",
        "10 answers to mark",
        "1 student handed in nothing",
        "1 submission flagged late",
        "1 note on the download",
        "1 sandbox protection did not hold",
        "2 checks that nearly everyone fails",
    ]


def test_pages_depend_on_the_gradebook_alone(tmp_path):
    def written(folder):
        write_pages(gradebook(grade("a"), unscored("b", "missing")), ResultsFolder(folder))
        return {str(it.relative_to(folder)): it.read_bytes() for it in folder.rglob("*.html")}

    pages = written(tmp_path / "one")
    assert set(pages) == {"report.html", "feedback/a.html", "written/why.html"}
    assert pages == written(tmp_path / "two")
