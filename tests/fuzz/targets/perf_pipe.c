/*
 * perf.data in its pipe form. It has no offsets, so whole records can be changed, added and moved:
 * the kernel's, perf's, the collector's own, and those inside compressed ones.
 */
#include "format/base/buffer.h"
#include "format/base/cursor.h"
#include "tests/fuzz/importing.h"
#include "tests/fuzz/mutation.h"

enum { HEADER_BYTES = 16, RECORD_HEADER_BYTES = 8, SIZE_AT = 6, GROWTH_BYTES = 64 };

void fuzz_target(struct fuzz_input *input)
{
	fuzz_import(input, "perf");
}

/* Yields the start of a record and its size, or false where the input has none. */
static bool pick_record(const uint8_t *data, size_t size, struct fuzz_input *dice, size_t *start,
			size_t *length)
{
	size_t count = 0;
	for (size_t at = HEADER_BYTES, step; at + RECORD_HEADER_BYTES <= size; at += step) {
		step = pp_load_u16(data + at + SIZE_AT, false);
		if (step < RECORD_HEADER_BYTES || step > size - at)
			break;
		if (!fuzz_roll(dice, ++count)) {
			*start = at;
			*length = step;
		}
	}
	return count;
}

static void change_record(struct pp_buffer *record, struct fuzz_input *dice)
{
	size_t body = record->size - RECORD_HEADER_BYTES;
	fuzz_must(pp_vector_reserve(record, record->size + GROWTH_BYTES));
	if (body >= 8 && fuzz_roll(dice, 2)) {
		uint8_t *word = record->data + RECORD_HEADER_BYTES + fuzz_roll(dice, body / 8) * 8;
		pp_store_u64(word, fuzz_number(dice, pp_load_u64(word, false)), false);
	} else if (fuzz_roll(dice, 8)) {
		record->size =
			RECORD_HEADER_BYTES + LLVMFuzzerMutate(record->data + RECORD_HEADER_BYTES,
							       body, body + GROWTH_BYTES);
	} else {
		LLVMFuzzerMutate(record->data, SIZE_AT, SIZE_AT);
	}
	record->data[SIZE_AT] = (uint8_t)record->size;
	record->data[SIZE_AT + 1] = (uint8_t)(record->size >> 8);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	struct fuzz_input dice = { .dice = seed };
	PP_LOCAL(pp_buffer) record = { 0 };
	size_t start = 0, length = 0;
	if (!fuzz_roll(&dice, 4) || !pick_record(data, size, &dice, &start, &length))
		return LLVMFuzzerMutate(data, size, capacity);
	fuzz_must(pp_buffer_append(&record, data + start, length));
	switch (fuzz_roll(&dice, 8)) {
	case 0: /* removed */
		record.size = 0;
		break;
	case 1: /* copied to another place */
		pick_record(data, size, &dice, &start, &length);
		length = 0;
		break;
	default:
		change_record(&record, &dice);
	}
	if (size - length + record.size > capacity)
		return size;
	memmove(data + start + record.size, data + start + length, size - start - length);
	if (record.size)
		memcpy(data + start, record.data, record.size);
	return size - length + record.size;
}
