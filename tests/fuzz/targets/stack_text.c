/* The text of `perf script`, folded stacks, and folded stacks with two weights. */
#include "tests/fuzz/importing.h"

extern const struct pp_importer pp_perf_script_importer, pp_folded_importer,
	pp_folded_difference_importer;

void fuzz_target(struct fuzz_input *input)
{
	static const struct pp_importer *const importers[] = {
		&pp_perf_script_importer,
		&pp_folded_importer,
		&pp_folded_difference_importer,
	};
	fuzz_import(input, importers[fuzz_selector(input, PP_COUNT(importers))]->name);
}
