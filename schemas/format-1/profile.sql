-- What a result says about its profile. docs/format.md gives the meaning of every column.
-- Ids count from 0 without gaps.

CREATE TABLE pp_format (
	version INTEGER NOT NULL,
	oldest_reader INTEGER NOT NULL,
	writer TEXT NOT NULL
);

CREATE TABLE pp_source (
	id INTEGER PRIMARY KEY,
	parent INTEGER,
	format TEXT NOT NULL,
	path TEXT NOT NULL,
	size INTEGER NOT NULL,
	checksum TEXT,
	modified_ns INTEGER,
	complete INTEGER NOT NULL,
	start_ns INTEGER,
	end_ns INTEGER,
	stripped INTEGER NOT NULL
);

CREATE TABLE pp_property (
	id INTEGER PRIMARY KEY,
	source INTEGER,
	key TEXT NOT NULL,
	value TEXT NOT NULL
);

CREATE TABLE pp_label (
	id INTEGER PRIMARY KEY,
	source INTEGER,
	key TEXT NOT NULL,
	value TEXT NOT NULL
);

CREATE TABLE pp_log (
	id INTEGER PRIMARY KEY,
	source INTEGER,
	wall_ns INTEGER,
	level TEXT NOT NULL,
	message TEXT NOT NULL
);

CREATE TABLE pp_clock (
	id INTEGER PRIMARY KEY,
	source INTEGER NOT NULL,
	name TEXT NOT NULL,
	time_ns INTEGER NOT NULL,
	reading INTEGER NOT NULL,
	ns_per_tick REAL NOT NULL
);

CREATE TABLE pp_event (
	id INTEGER PRIMARY KEY,
	name TEXT NOT NULL,
	unit TEXT NOT NULL,
	decimals INTEGER NOT NULL,
	kind TEXT NOT NULL,
	is_default INTEGER NOT NULL,
	has_stacks INTEGER NOT NULL,
	period INTEGER NOT NULL,
	samples INTEGER NOT NULL,
	total INTEGER NOT NULL,
	lost INTEGER NOT NULL,
	throttles INTEGER NOT NULL,
	truncated INTEGER NOT NULL
);

CREATE TABLE pp_module (
	id INTEGER PRIMARY KEY,
	source INTEGER NOT NULL,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	path TEXT,
	build_id TEXT,
	device INTEGER NOT NULL,
	inode INTEGER NOT NULL,
	generation INTEGER NOT NULL,
	pid INTEGER NOT NULL,
	anchor TEXT,
	anchor_address INTEGER NOT NULL
);

CREATE TABLE pp_process (
	id INTEGER PRIMARY KEY,
	source INTEGER NOT NULL,
	pid INTEGER NOT NULL,
	name TEXT,
	parent INTEGER,
	start_ns INTEGER
);

CREATE TABLE pp_thread (
	id INTEGER PRIMARY KEY,
	process INTEGER NOT NULL,
	tid INTEGER NOT NULL,
	name TEXT,
	start_ns INTEGER,
	end_ns INTEGER
);

CREATE TABLE pp_tag (
	id INTEGER PRIMARY KEY,
	previous INTEGER,
	key TEXT NOT NULL,
	text TEXT,
	number INTEGER NOT NULL,
	unit TEXT
);

CREATE TABLE pp_mark (
	id INTEGER PRIMARY KEY,
	source INTEGER NOT NULL,
	name TEXT NOT NULL,
	time_ns INTEGER NOT NULL
);

CREATE TABLE pp_series (
	id INTEGER PRIMARY KEY,
	source INTEGER NOT NULL,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	unit TEXT,
	track TEXT,
	rows INTEGER NOT NULL
);

CREATE TABLE pp_chunk (
	id INTEGER PRIMARY KEY,
	stream TEXT NOT NULL,
	source INTEGER,
	rows INTEGER NOT NULL,
	first_ns INTEGER,
	last_ns INTEGER
);

CREATE TABLE pp_column (
	chunk INTEGER NOT NULL,
	name TEXT NOT NULL,
	encoding INTEGER NOT NULL,
	count INTEGER NOT NULL,
	data BLOB NOT NULL,
	UNIQUE (chunk, name)
);

CREATE TABLE pp_attachment (
	id INTEGER PRIMARY KEY,
	module INTEGER,
	kind TEXT NOT NULL,
	name TEXT,
	chunk INTEGER NOT NULL
);

CREATE VIEW sources AS
SELECT id, parent AS parent_id, format, path, size, modified_ns, complete, stripped, start_ns, end_ns
FROM pp_source;

CREATE VIEW properties AS SELECT source AS source_id, key, value FROM pp_property;

CREATE VIEW labels AS SELECT source AS source_id, key, value FROM pp_label;

CREATE VIEW log AS SELECT source AS source_id, wall_ns, level, message FROM pp_log;

CREATE VIEW clocks AS
SELECT source AS source_id, name, time_ns, reading, ns_per_tick FROM pp_clock;

-- Dividing gives the nearest real number, which multiplying by 0.1 would not. Without decimals,
-- the divisor and so every value is an integer.
CREATE VIEW events AS
SELECT id, name, unit, kind, samples, total / divisor AS total, lost, throttles, truncated, divisor
FROM (SELECT *, CASE decimals WHEN 0 THEN 1 ELSE CAST('1e' || decimals AS REAL) END AS divisor
	FROM pp_event);

CREATE VIEW processes AS
SELECT id, source AS source_id, nullif(pid, -1) AS pid, name, start_ns FROM pp_process;

CREATE VIEW threads AS
SELECT t.id, t.process AS process_id, p.pid, nullif(t.tid, -1) AS tid, p.name AS process, t.name,
	t.start_ns, t.end_ns
FROM pp_thread t JOIN processes p ON p.id = t.process;

CREATE VIEW tags AS
SELECT id, previous AS previous_id, key, coalesce(text, number) AS value, unit FROM pp_tag;

CREATE VIEW marks AS SELECT source AS source_id, name, time_ns FROM pp_mark;

CREATE VIEW series AS SELECT id, source AS source_id, kind, name, unit, track, rows FROM pp_series;
