/* How often, on each side: estimated calls of a function, waits for an object, tasks or frames. */
#pragma once

#include "convert/compare/ledger.h"

/** A zeroed one adds no columns. */
struct pp_diff_counts {
	const struct pp_diff_count_names *names;
	PP_VECTOR(double) of[PP_SIDES]; /* by key: the mean per run, or NaN where it is not known */
};

PP_MUST_USE struct pp_error *pp_diff_counts_init(struct pp_diff_counts *counts,
						 const struct pp_ledger *ledger);
void pp_diff_counts_deinit(struct pp_diff_counts *counts);

PP_MUST_USE struct pp_error *pp_diff_counts_columns(const struct pp_diff_counts *counts,
						    struct pp_document *document,
						    struct pp_table *table);
PP_MUST_USE struct pp_error *pp_diff_counts_cells(const struct pp_diff_counts *counts, uint32_t key,
						  struct pp_table *table);
