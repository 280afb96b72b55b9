/* Importing an input, and checking what comes of it. */
#pragma once

#include "importers/import.h"
#include "tests/fuzz/harness.h"

#define FUZZ_INPUT_FILE "input"

/** Writes the input to FUZZ_INPUT_FILE, and says whether it can be added to the result. */
bool fuzz_read_input(const struct fuzz_input *input, const struct pp_import_options *options,
		     struct pp_result *result);

/** Whether this is one of the inputs that go through the commands as well. */
bool fuzz_goes_on(struct fuzz_input *input);

/** FUZZ_RESULT was just imported, so it has to be sound. Also runs some queries on it. */
void fuzz_check_imported(struct fuzz_input *input);

/** All of the above, for a profile in that format. */
void fuzz_import(struct fuzz_input *input, const char *format);
