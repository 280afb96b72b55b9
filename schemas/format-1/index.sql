-- Totals, which can be rebuilt from the streams and the symbol cache.

CREATE TABLE pp_total (
	event INTEGER NOT NULL,
	grouping INTEGER NOT NULL,
	item INTEGER NOT NULL,
	samples INTEGER NOT NULL,
	self INTEGER NOT NULL,
	total_samples INTEGER NOT NULL,
	total INTEGER NOT NULL,
	PRIMARY KEY (event, grouping, item)
) WITHOUT ROWID;

CREATE VIEW function_totals AS
SELECT e.name AS event, f.id AS function_id, f.name AS function, f.module, t.samples,
	t.self / e.divisor AS self, t.total_samples, t.total / e.divisor AS total
FROM pp_total t JOIN events e ON e.id = t.event JOIN functions f ON f.id = t.item
WHERE t.grouping = 0;

CREATE VIEW function_totals_no_inline AS
SELECT e.name AS event, f.id AS function_id, f.name AS function, f.module, t.samples,
	t.self / e.divisor AS self, t.total_samples, t.total / e.divisor AS total
FROM pp_total t JOIN events e ON e.id = t.event JOIN functions f ON f.id = t.item
WHERE t.grouping = 1;

CREATE VIEW module_totals AS
SELECT e.name AS event, m.id AS module_id, m.name AS module, t.samples,
	t.self / e.divisor AS self, t.total_samples, t.total / e.divisor AS total
FROM pp_total t JOIN events e ON e.id = t.event JOIN pp_module m ON m.id = t.item
WHERE t.grouping = 2;

CREATE VIEW thread_totals AS
SELECT e.name AS event, h.id AS thread_id, h.name AS thread, h.process, h.pid, h.tid, t.samples,
	t.total / e.divisor AS total
FROM pp_total t JOIN events e ON e.id = t.event JOIN threads h ON h.id = t.item
WHERE t.grouping = 3;
