/*
 * Where the fields of a tracepoint lie in its samples. libtraceevent is not used for this: 1.7
 * crashes on a damaged `print fmt` line, and it is for Linux alone, where this importer is not.
 */
#pragma once

#include "format/base/cursor.h"

struct pp_trace_field {
	uint32_t offset, size; /* the size is 0 for a field that the tracepoint lacks */
};

/** Looks in the text of a tracefs `format` file. NULL for a name finds nothing. */
struct pp_trace_field pp_trace_field_find(struct pp_cursor format, const char *name);
