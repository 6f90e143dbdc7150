-- A database of format 2, as version 2.3.0 wrote it. Its students and markers are synthetic.
BEGIN TRANSACTION;
CREATE TABLE accepted (
    assignment INTEGER REFERENCES assignments, student TEXT REFERENCES students,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student)
);
INSERT INTO "accepted" VALUES(1,'101',9,'{"parts": {"why": 8.0}, "score": 18.0, "is_sent": false}');
INSERT INTO "accepted" VALUES(1,'102',13,'{"parts": {"why": 10.0}, "score": 13.5, "is_sent": false}');
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, assignment INTEGER NOT NULL REFERENCES assignments, record TEXT NOT NULL
);
INSERT INTO "actions" VALUES(1,1,'{"marker": "the course", "summary": "why: declared \u201cVague\u201d at -2.", "decisions": [{"kind": "item", "student": "", "question": "why", "topic": "c06035a1bc649c5e", "text": "Vague", "points": -2.0}], "students": [], "page": "", "undoes": null, "settles": {}, "at": "2027-01-02T18:02:13+00:00"}');
INSERT INTO "actions" VALUES(2,1,'{"marker": "Synthetic Marker", "summary": "why: gave 8. [Vague] Say more.", "decisions": [{"kind": "mark", "student": "101", "question": "why", "topic": "", "by": "Synthetic Marker", "basis": {"answer": "70277bfc409b502132d7", "score": null, "maximum": 10.0, "parts": {}}, "points": null, "items": ["c06035a1bc649c5e"], "adjustment": null, "comment": "Say more.", "shared_by": ""}], "students": [], "page": "", "undoes": null, "settles": {}, "at": "2027-01-02T18:02:14+00:00"}');
INSERT INTO "actions" VALUES(3,1,'{"marker": "Synthetic Marker", "summary": "why: gave 10.", "decisions": [{"kind": "mark", "student": "102", "question": "why", "topic": "", "by": "Synthetic Marker", "basis": {"answer": "1eb32d1ee4458814f94f", "score": null, "maximum": 10.0, "parts": {}}, "points": null, "items": ["full"], "adjustment": null, "comment": "", "shared_by": ""}], "students": [], "page": "", "undoes": null, "settles": {}, "at": "2027-01-02T18:02:14+00:00"}');
INSERT INTO "actions" VALUES(4,1,'{"marker": "Synthetic Marker", "summary": "Gave an extension until 2031-02-04 23:59.", "decisions": [{"kind": "extension", "student": "102", "question": "", "topic": "", "by": "Synthetic Marker", "days": 1.0, "until": ""}], "students": [], "page": "", "undoes": null, "settles": {}, "at": "2027-01-02T18:02:15+00:00"}');
INSERT INTO "actions" VALUES(5,1,'{"marker": "Synthetic Marker", "summary": "double: set to 9. Agreed.", "decisions": [{"kind": "mark", "student": "102", "question": "double", "topic": "", "by": "Synthetic Marker", "basis": {"answer": "10a60963ae5a2542", "score": 5.0, "maximum": 10.0, "parts": {}}, "points": 9.0, "items": [], "adjustment": null, "comment": "Agreed.", "shared_by": ""}], "students": [], "page": "", "undoes": null, "settles": {}, "at": "2027-01-02T18:02:15+00:00"}');
INSERT INTO "actions" VALUES(6,1,'{"marker": "Synthetic Marker", "summary": "Undid this. double: set to 9. Agreed.", "decisions": [], "students": [], "page": "", "undoes": 5, "settles": {}, "at": "2027-01-02T18:02:15+00:00"}');
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL,
    revision INTEGER NOT NULL, class_revision INTEGER NOT NULL
);
INSERT INTO "assignments" VALUES(1,'hw','{"name": "hw", "title": "Test", "questions": [{"id": "double", "points": 10.0, "by_staff": false, "prompt": "", "model_answer": "", "rubric": {}, "extra_credit": false, "reference": "def double(x):\n    return 2 * x"}, {"id": "why", "points": 10.0, "by_staff": true, "prompt": "", "model_answer": "Because.", "rubric": {"Vague": -2.0}, "extra_credit": false, "reference": ""}], "versions": {"assignment": "52e2ea98c04cbcde", "reference": "39053b2d9bd4e9a6", "autograder": "2.3.0", "environment": "python 3.11.7, numpy 2.4.6, matplotlib 3.11.2, pandas 3.1.2"}, "late": {"due": "2031-02-03 23:59", "zone": "UTC", "grace_minutes": 0, "percent_per_day": 10, "cap_percent": 100}, "scale": null, "shows_prompts": true, "takes_mistakes": true, "source_settings": {}}',13,2);
CREATE TABLE facts (
    assignment INTEGER REFERENCES assignments, name TEXT,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, name)
);
INSERT INTO "facts" VALUES(1,'notes',2,'[]');
INSERT INTO "facts" VALUES(1,'warnings',2,'[]');
INSERT INTO "facts" VALUES(1,'origin',2,'{"kind": "course", "path": "/course", "files": {"assignments/hw/assignment.py": "0e8caa31af72c505", "reference/solutions.py": "9d69191102e534c3", "student_template/hw.ipynb": "400a192138f28015"}}');
INSERT INTO "facts" VALUES(1,'downloads',2,'{"/course/d.zip": ["101 9d25cef07571adb9", "102 c15d888450cca667"]}');
INSERT INTO "facts" VALUES(1,'declared',3,'{"why": {"Vague": -2.0}}');
INSERT INTO "facts" VALUES(1,'solution_warning',4,'""');
INSERT INTO "facts" VALUES(1,'similar',7,'{"inputs": "e86aee15eba4614b", "pairs": []}');
INSERT INTO "facts" VALUES(1,'rows',8,'{"marks.csv": {}, "extensions.csv": {}}');
CREATE TABLE markers (
    name TEXT PRIMARY KEY, secret TEXT NOT NULL, hides_names INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "markers" VALUES('first','11111111111111111111111111111111',0);
INSERT INTO "markers" VALUES('Synthetic Marker','22222222222222222222222222222222',0);
CREATE TABLE results (
    assignment INTEGER REFERENCES assignments, student TEXT REFERENCES students,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student)
);
INSERT INTO "results" VALUES(1,'101',5,'{"format": 2, "student": "101", "status": "graded", "score": 10.0, "max_score": 10.0, "notes": [], "questions": {"double": {"score": 10.0, "max_score": 10.0, "message": "All checks passed.", "diagnosis": null, "cause": null, "is_explained": false, "deductions": [], "pattern": "", "answered": true, "checks": [{"name": "positive", "public": false, "points": 5.0, "passed": true, "message": ""}, {"name": "other", "public": false, "points": 5.0, "passed": true, "message": ""}], "follow_through": [], "remarks": [], "code": "def double(x):\n    return 2 * x", "outputs": null, "blocks": [{"where": "cell 1", "line": 1, "end_line": 2}]}}, "written": {"why": {"text": "One.", "html": "<p>One.</p>\n", "figures": [], "digest": "70277bfc409b502132d7"}}, "protections": {"files": true, "environment": true, "network": true, "signals": true, "processes": true, "memory": true}, "graded_from": {"assignment": "52e2ea98c04cbcde", "reference": "39053b2d9bd4e9a6", "autograder": "2.3.0", "environment": "python 3.11.7, numpy 2.4.6, matplotlib 3.11.2, pandas 3.1.2", "submission": "9d25cef07571adb920dcb71c67e34cc43bbc3df244b4154b710879480e9c7473"}, "grader_fault": false, "doubts": [], "work": "hw.ipynb", "other_files": []}');
INSERT INTO "results" VALUES(1,'102',6,'{"format": 2, "student": "102", "status": "graded", "score": 5.0, "max_score": 10.0, "notes": [], "questions": {"double": {"score": 5.0, "max_score": 10.0, "message": "An operation does not belong in cell 1, line 2: `return 2 * abs(x)`.\nIn cell 1, line 2:\n        return 2 * abs(x)\n                   ^^^^^^\n    An operation does not belong.\nHidden check failed (other): The value is wrong.", "diagnosis": "An operation does not belong in cell 1, line 2: `return 2 * abs(x)`.", "cause": {"id": "extra_operation(a4cf81387adb)", "parameters": {"outputs": "a4cf81387adb"}, "place": {"where": "cell 1", "line": 2, "code": "return 2 * abs(x)"}, "label": "An operation does not belong."}, "is_explained": true, "deductions": [], "pattern": "", "answered": true, "checks": [{"name": "positive", "public": false, "points": 5.0, "passed": true, "message": ""}, {"name": "other", "public": false, "points": 5.0, "passed": false, "message": "The value is wrong."}], "follow_through": [], "remarks": [], "code": "def double(x):\n    return 2 * abs(x)", "outputs": "a4cf81387adb", "blocks": [{"where": "cell 1", "line": 1, "end_line": 2}], "spans": [{"where": "cell 1", "line": 2, "column": 15, "end_line": 2, "end_column": 21, "note": "An operation does not belong."}], "repair": "@@ -1,2 +1,2 @@\n def double(x):\n-    return 2 * abs(x)\n+    return 2 * x"}}, "written": {"why": {"text": "Two.", "html": "<p>Two.</p>\n", "figures": [], "digest": "1eb32d1ee4458814f94f"}}, "protections": {"files": true, "environment": true, "network": true, "signals": true, "processes": true, "memory": true}, "graded_from": {"assignment": "52e2ea98c04cbcde", "reference": "39053b2d9bd4e9a6", "autograder": "2.3.0", "environment": "python 3.11.7, numpy 2.4.6, matplotlib 3.11.2, pandas 3.1.2", "submission": "c15d888450cca667cadd05d8f0f317089c3010fa768377e4a9697e0ccae3c1c1"}, "grader_fault": false, "doubts": [], "work": "hw.ipynb", "other_files": []}');
CREATE TABLE students (id TEXT PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "students" VALUES('101','Synthetic 101');
INSERT INTO "students" VALUES('102','Synthetic 102');
CREATE TABLE submissions (
    assignment INTEGER REFERENCES assignments, student TEXT REFERENCES students,
    revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (assignment, student)
);
INSERT INTO "submissions" VALUES(1,'101',2,'{"aliases": {"sis": "101"}, "handed_in": true, "submitted_at": "2031-02-03T20:00:00+00:00", "late_flag": false, "notes": [], "attempt": {"digest": "9d25cef07571adb920dcb71c67e34cc43bbc3df244b4154b710879480e9c7473", "earlier": [], "lms": "gradescope", "order": [1927915200.0, 1], "saved": 0}}');
INSERT INTO "submissions" VALUES(1,'102',2,'{"aliases": {"sis": "102"}, "handed_in": true, "submitted_at": "2031-02-05T20:00:00+00:00", "late_flag": false, "notes": [], "attempt": {"digest": "c15d888450cca667cadd05d8f0f317089c3010fa768377e4a9697e0ccae3c1c1", "earlier": [], "lms": "gradescope", "order": [1928088000.0, 2], "saved": 0}}');
CREATE INDEX new_results ON results (assignment, revision);
COMMIT;
PRAGMA user_version = 2;
