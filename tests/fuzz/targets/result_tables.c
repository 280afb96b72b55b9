/* A received result whose tables were changed, with checksums that agree; and SQLite's own bytes.
 */
#include "tests/fuzz/mutation.h"
#include "tests/fuzz/queries.h"

enum { QUERIES = 4, RAW_ONE_IN = 32 };

void fuzz_target(struct fuzz_input *input)
{
	PP_AUTO(pp_result) *result = NULL;
	fuzz_write(FUZZ_RESULT, input->data, input->size);
	bool opens = fuzz_ok(pp_result_open(FUZZ_RESULT, PP_ACCESS_READ, NULL, &result));
	pp_result_destroy(PP_TAKE(result));
	for (int i = 0; i < (opens ? QUERIES : 0); i++)
		fuzz_query(input);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	if (seed % RAW_ONE_IN || !size)
		return fuzz_mutate_result(data, size, capacity, seed, fuzz_change_table);
	data[seed / RAW_ONE_IN % size] ^= 1 << (seed >> 29);
	return size;
}
