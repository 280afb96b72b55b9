-- One row for each other table, and one for sqlite_schema. docs/format.md defines the sum.

CREATE TABLE pp_checksum (
	name TEXT NOT NULL,
	checksum INTEGER NOT NULL
);
