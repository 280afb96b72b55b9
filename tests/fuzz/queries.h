/* The commands that read a result. */
#pragma once

#include "tests/fuzz/harness.h"

#define FUZZ_RESULT "r" PP_RESULT_EXTENSION

/** Runs one of them on FUZZ_RESULT. It may refuse, and it may change the result. */
void fuzz_query(struct fuzz_input *input);
