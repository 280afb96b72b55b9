/* The costs of a selection by key, from the index or from the samples. */
#pragma once

#include "convert/query/tally.h"

struct pp_totals {
	pp_costs costs;		/* by key; keys past the end have no cost */
	int64_t samples, total; /* of the whole selection */
};

static inline void pp_totals_deinit(struct pp_totals *totals)
{
	pp_vector_deinit(&totals->costs);
}

/** For a selection of one event. Reads only the index where that is enough. */
PP_MUST_USE struct pp_error *pp_totals_compute(const struct pp_selection *selection,
					       struct pp_grouping *grouping,
					       struct pp_totals *totals);

/** Works out from the streams what the index has to hold, in its order, and the events' own sums.
 */
PP_MUST_USE struct pp_error *pp_totals_derive_index(struct pp_result *result,
						    pp_index_entries *entries,
						    struct pp_event *events);

/** Rebuilds the index, and each event's samples, total, `truncated` and `has_stacks`. */
PP_MUST_USE struct pp_error *pp_totals_build_index(struct pp_result *result);
