/* perf.data in its file form: the header, attributes, features and tracing data. */
#include "tests/fuzz/importing.h"

void fuzz_target(struct fuzz_input *input)
{
	fuzz_import(input, "perf");
}
