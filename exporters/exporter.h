/* What an exporter is, and the list of them. */
#pragma once

#include "convert/query/grouping.h"

/** One export under way. */
struct pp_export {
	struct pp_result *result;
	const struct pp_selection *selection;
	FILE *stream;	  /* a failed write is left for ferror() to report */
	const char *path; /* instead of `stream`, for an exporter that writes a folder */
	bool replace;	  /* such a folder may exist already */
	enum pp_group_by
		by;	 /* a process or thread above each stack; PP_GROUP_BY_COUNT if not chosen */
	bool by_samples; /* weigh by the number of samples, not by their values */
	const char *title; /* or NULL */
	uint32_t source;   /* or PP_NONE */
};

struct pp_exporter {
	const char *name;
	const char *description;
	const char *endings[4]; /* of the file names that imply it */
	enum pp_event_choice events;
	bool is_binary;
	bool is_raw; /* it takes no filter, and may hold process memory */
	bool writes_folder;
	struct pp_error *(*write)(const struct pp_export *export);
};

/** Ends with NULL. */
extern const struct pp_exporter *const pp_exporters[];

/** The one that the ending of `path` implies, or NULL. */
const struct pp_exporter *pp_exporter_implied(const char *path);

/** By `name` or, where that is NULL, by the ending of `path`. The error lists the formats. */
PP_MUST_USE struct pp_error *pp_exporter_find(const char *name, const char *path,
					      const struct pp_exporter **exporter);
