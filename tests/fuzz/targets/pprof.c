/* pprof's profile.proto, bare or inside gzip or zstd. */
#include "tests/fuzz/importing.h"

void fuzz_target(struct fuzz_input *input)
{
	fuzz_import(input, "pprof");
}
