-- marking.sqlite as the app stored it for the synthetic class in format1/.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, marker TEXT NOT NULL, summary TEXT NOT NULL,
    page TEXT NOT NULL, undoes INTEGER REFERENCES actions
);
INSERT INTO "actions" VALUES(1,'2026-12-29T16:46:00+00:00','marks.csv','sigmoid: gave 5. Only the sign.','',NULL);
INSERT INTO "actions" VALUES(2,'2026-12-29T16:46:00+00:00','marks.csv','written_loss: gave 8. Say why.','',NULL);
INSERT INTO "actions" VALUES(3,'2026-12-29T16:46:00+00:00','extensions.csv','Gave an extension until 2031-02-04 23:59.','',NULL);
INSERT INTO "actions" VALUES(4,'2026-12-29T16:46:01+00:00','first','written_loss: added “Vague” at -3.','',NULL);
INSERT INTO "actions" VALUES(5,'2026-12-29T16:46:01+00:00','first','written_loss: gave 7.5. [Vague] Say **more**.','',NULL);
INSERT INTO "actions" VALUES(6,'2026-12-29T16:46:01+00:00','first','sigmoid: no override.','',NULL);
INSERT INTO "actions" VALUES(7,'2026-12-29T16:46:01+00:00','first','sigmoid: set a cost of 2 for “This is sigmoid(-z): it falls as z grows. Check the sign of the exponent.”. Mind the sign.','',NULL);
INSERT INTO "actions" VALUES(8,'2026-12-29T16:46:01+00:00','first','nll: gave it to everyone. It was unclear.','',NULL);
INSERT INTO "actions" VALUES(9,'2026-12-29T16:46:01+00:00','first','predict: dropped it. It was not taught.','',NULL);
INSERT INTO "actions" VALUES(10,'2026-12-29T16:46:01+00:00','first','Gave an extension until 2031-02-05 23:59.','',NULL);
INSERT INTO "actions" VALUES(11,'2026-12-29T16:46:02+00:00','first','written_loss: gave 10. Say **more**.','',NULL);
INSERT INTO "actions" VALUES(12,'2026-12-29T16:46:02+00:00','first','Undid this. written_loss: gave 10. Say **more**.','',11);
INSERT INTO "actions" VALUES(13,'2026-12-29T16:46:02+00:00','first','(total): set to 0. Nothing was handed in.','',NULL);
CREATE TABLE entries (
    action INTEGER NOT NULL REFERENCES actions, kind TEXT NOT NULL, question TEXT NOT NULL,
    student TEXT NOT NULL, topic TEXT NOT NULL, value TEXT NOT NULL
);
INSERT INTO "entries" VALUES(1,'sheet_mark','sigmoid','synthetic1','','{"points": 5.0, "comment": "Only the sign."}');
INSERT INTO "entries" VALUES(2,'sheet_mark','written_loss','synthetic1','','{"points": 8.0, "comment": "Say why."}');
INSERT INTO "entries" VALUES(3,'sheet_extension','','synthetic1','','"2031-02-04 23:59"');
INSERT INTO "entries" VALUES(4,'item','written_loss','','added-1','{"text": "Vague", "points": -3.0}');
INSERT INTO "entries" VALUES(4,'rules','written_loss','','','{"starts_full": true, "allows_extra": false}');
INSERT INTO "entries" VALUES(5,'mark','written_loss','synthetic1','','{"points": null, "items": ["added-1"], "adjustment": 0.5, "comment": "Say **more**.", "basis": {"answer": "a13ca23a6790733a6d60", "score": null, "maximum": 10.0}}');
INSERT INTO "entries" VALUES(6,'mark','sigmoid','synthetic1','','{"points": null, "items": [], "adjustment": null, "comment": "", "basis": {"answer": "3ce5a2d4390f07c6", "score": 0.0, "maximum": 6.0}}');
INSERT INTO "entries" VALUES(7,'price','sigmoid','','version_1_0(This is sigmoid(-z): it falls as z grows. Check the sign of the exponent.)','{"cost": 2.0, "comment": "Mind the sign.", "maximum": 6.0, "members": {"synthetic1": "3ce5a2d4390f07c6"}}');
INSERT INTO "entries" VALUES(8,'ruling','nll','','','{"is_dropped": false, "reason": "It was unclear."}');
INSERT INTO "entries" VALUES(9,'ruling','predict','','','{"is_dropped": true, "reason": "It was not taught."}');
INSERT INTO "entries" VALUES(10,'extension','','synthetic1','','{"days": "2", "until": "2031-02-05T23:59:00+00:00"}');
INSERT INTO "entries" VALUES(11,'mark','written_loss','synthetic1','','{"points": null, "items": ["full"], "adjustment": 0.5, "comment": "Say **more**.", "basis": {"answer": "a13ca23a6790733a6d60", "score": null, "maximum": 10.0}}');
INSERT INTO "entries" VALUES(13,'mark','(total)','synthetic3','','{"points": 0.0, "items": [], "adjustment": null, "comment": "Nothing was handed in.", "basis": {"answer": null, "score": null, "maximum": 100.0}}');
CREATE TABLE markers (
    name TEXT PRIMARY KEY, secret TEXT NOT NULL, hides_names INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "markers" VALUES('first','00000000000000000000000000000000',0);
COMMIT;
