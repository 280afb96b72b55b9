/* Changing an input in ways that keep its structure whole. */
#pragma once

#include "tests/fuzz/harness.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/** A target may define this. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/** Another number: a near one, a small one, or one at the edge of some type. */
uint64_t fuzz_number(struct fuzz_input *dice, uint64_t old);

/** Changes a cell or a row of any table. */
struct pp_error *fuzz_change_table(sqlite3 *db, struct fuzz_input *dice);

/** Changes the numbers or the decompressed bytes of a stream's column. */
struct pp_error *fuzz_change_column(sqlite3 *db, struct fuzz_input *dice);

/** Applies `change` to the result in `data` a few times, and renews its checksums. */
size_t fuzz_mutate_result(uint8_t *data, size_t size, size_t capacity, unsigned seed,
			  struct pp_error *(*change)(sqlite3 *, struct fuzz_input *));
