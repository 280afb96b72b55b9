/* What the rows of a report are: a numbering of functions, lines, threads or the like. */
#pragma once

#include "convert/query/document.h"
#include "convert/query/scan.h"

enum pp_group_by {
	/* A stack passes through many of these. */
	PP_BY_FUNCTION, /* the key is the function's id */
	PP_BY_MODULE,	/* modules with one name are one */
	PP_BY_LINE,
	/* A sample belongs to one of these. */
	PP_BY_PROCESS, /* the key is the id, here and for threads */
	PP_BY_THREAD,
	PP_BY_CPU,    /* the key is the CPU plus one */
	PP_BY_OBJECT, /* that was waited for; the key 0 is for samples without one */
	PP_GROUP_BY_COUNT,
};

extern const char *const pp_group_by_names[PP_GROUP_BY_COUNT];

/** Maps code to keys, which count from 0. */
struct pp_code_keys {
	pp_ids of_site;
	size_t count;
	bool no_inline;
};

static inline void pp_code_keys_deinit(struct pp_code_keys *keys)
{
	pp_vector_deinit(&keys->of_site);
}

/** Frame N stands for keys[starts[N]] up to keys[starts[N + 1]], innermost first, and at least one.
 */
struct pp_frame_keys {
	pp_ids starts, keys;
};

void pp_frame_keys_deinit(struct pp_frame_keys *keys);

/** Replaces the content by the keys of the batch's frames. */
PP_MUST_USE struct pp_error *pp_frame_keys_fill(struct pp_frame_keys *keys,
						const struct pp_symbols *symbols,
						const struct pp_code_keys *code,
						const struct pp_batch *batch);

struct pp_object {
	const char *name, *kind; /* the result's; the kind may be NULL */
};

struct pp_grouping {
	struct pp_result *result;
	enum pp_group_by by;
	struct pp_code_keys code; /* `of_site` is filled by pp_grouping_map_sites() */
	pp_ids items;		  /* by key: the first module, or the first site, that has it */
	pp_ids of_module;	  /* when by module */
	PP_VECTOR(struct pp_object) objects; /* these two when by object */
	pp_ids of_tag;
};

PP_MUST_USE struct pp_error *pp_grouping_init(struct pp_grouping *grouping,
					      const struct pp_selection *selection,
					      enum pp_group_by by);
void pp_grouping_deinit(struct pp_grouping *grouping);

/** Readies a grouping of code for a scan. Reading the index does not need it. */
PP_MUST_USE struct pp_error *pp_grouping_map_sites(struct pp_grouping *grouping);

static inline bool pp_grouping_is_of_code(const struct pp_grouping *grouping)
{
	return grouping->by <= PP_BY_LINE;
}

/** The key of a sample, for a grouping that is not of code. */
uint32_t pp_grouping_sample_key(const struct pp_grouping *grouping, const struct pp_sample *sample);

/** The module that a key of code lies in. */
uint32_t pp_grouping_module(const struct pp_grouping *grouping, uint32_t key);

/** Orders keys by what they are called, so that rows of equal cost have a fixed order. */
int pp_grouping_order(const struct pp_grouping *grouping, uint32_t a, uint32_t b);

/** A key's name where no other column stands beside it. */
PP_MUST_USE struct pp_error *pp_grouping_label(const struct pp_grouping *grouping, uint32_t key,
					       struct pp_strings *strings, const char **label);

struct pp_ranked_key {
	const struct pp_grouping *grouping;
	uint32_t key;
	int64_t cost;
};

typedef PP_VECTOR(struct pp_ranked_key) pp_key_ranking;

/** Sorts by falling cost, keeps `limit` keys or all for 0, and returns how many it dropped. */
size_t pp_key_ranking_cut(pp_key_ranking *ranking, size_t limit);

/** Appends the columns that say which row this is, and a key's cells for them. */
PP_MUST_USE struct pp_error *pp_grouping_columns(const struct pp_grouping *grouping,
						 struct pp_table *table);
PP_MUST_USE struct pp_error *pp_grouping_cells(const struct pp_grouping *grouping, uint32_t key,
					       struct pp_document *document,
					       struct pp_table *table);
