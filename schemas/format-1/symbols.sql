-- The symbol cache. Its sites and locations are columns of the "sites" and "locations" streams.

CREATE TABLE pp_file (
	id INTEGER PRIMARY KEY,
	path TEXT NOT NULL
);

CREATE TABLE pp_function (
	id INTEGER PRIMARY KEY,
	module INTEGER NOT NULL,
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	raw_name TEXT,
	file INTEGER,
	line INTEGER NOT NULL,
	disambiguator INTEGER NOT NULL
);

CREATE VIEW modules AS
SELECT id, source AS source_id, kind, name, path, build_id FROM pp_module;

CREATE VIEW functions AS
SELECT f.id, f.name, coalesce(f.raw_name, f.name) AS raw_name, f.kind, f.module AS module_id,
	m.name AS module, p.path AS file, nullif(f.line, 0) AS line
FROM pp_function f JOIN pp_module m ON m.id = f.module LEFT JOIN pp_file p ON p.id = f.file;

-- Which files served a module, and where to look for more.

CREATE TABLE pp_resolution (
	id INTEGER PRIMARY KEY,
	module INTEGER NOT NULL,
	status TEXT NOT NULL,
	detail TEXT NOT NULL,
	named_by_input INTEGER NOT NULL,
	code_path TEXT,
	symbols_path TEXT,
	fingerprint TEXT,
	note TEXT
);

CREATE TABLE pp_segment (
	id INTEGER PRIMARY KEY,
	module INTEGER NOT NULL,
	address INTEGER NOT NULL,
	link_address INTEGER NOT NULL,
	size INTEGER NOT NULL
);

CREATE TABLE pp_search_path (
	id INTEGER PRIMARY KEY,
	kind TEXT NOT NULL,
	path TEXT NOT NULL,
	replacement TEXT,
	state TEXT NOT NULL,
	stamp INTEGER NOT NULL
);

CREATE VIEW resolutions AS
SELECT r.module AS module_id, m.name AS module, m.build_id, r.status, r.detail, r.code_path,
	r.symbols_path, r.note
FROM pp_resolution r JOIN pp_module m ON m.id = r.module;

CREATE VIEW search_paths AS SELECT kind, path, replacement, state FROM pp_search_path;
