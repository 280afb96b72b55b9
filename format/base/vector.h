/* The typed vector. A zeroed vector is empty; growth moves the items, so hold indexes. */
#pragma once

#include "format/base/common.h"

#define PP_VECTOR(type) \
	struct { \
		type *data; \
		size_t size, capacity; \
	}

/** Declares an empty vector that is released at the end of the scope. */
#define PP_LOCAL_VECTOR(type, name) PP_VECTOR(type) name PP_AUTO_FREE = { 0 }

PP_MUST_USE struct pp_error *pp_vector_grow(void *data_address, size_t *capacity, size_t needed,
					    size_t item_size);

#ifdef __clang_analyzer__
/* It cannot know that a vector with capacity has memory. */
#define pp_vector_reserve(vector, count) \
	(pp_vector_grow(&(vector)->data, &(vector)->capacity, count, sizeof(__typeof__(*(vector)->data))) ?: \
		 (vector)->data ? NULL : \
				  pp_out_of_memory())
#else
#define pp_vector_reserve(vector, count) \
	((count) <= (vector)->capacity ? \
		 NULL : \
		 pp_vector_grow(&(vector)->data, &(vector)->capacity, count, \
				sizeof(__typeof__(*(vector)->data))))
#endif

#define pp_vector_push(vector, ...) \
	({ \
		__auto_type pp_pushed = (vector); \
		struct pp_error *pp_push_error = \
			pp_vector_reserve(pp_pushed, pp_pushed->size + 1); \
		if (!pp_push_error) { \
			pp_pushed->data[pp_pushed->size] = (__VA_ARGS__); \
			pp_pushed->size++; \
		} \
		pp_push_error; \
	})

/** Sets the size. New items are zeroed. */
#define pp_vector_resize(vector, count) \
	({ \
		__auto_type pp_resized = (vector); \
		size_t pp_new_size = (count); \
		struct pp_error *pp_resize_error = pp_vector_reserve(pp_resized, pp_new_size); \
		if (!pp_resize_error && pp_new_size > pp_resized->size) \
			memset(pp_resized->data + pp_resized->size, 0, \
			       (pp_new_size - pp_resized->size) * \
				       sizeof(__typeof__(*pp_resized->data))); \
		if (!pp_resize_error) \
			pp_resized->size = pp_new_size; \
		pp_resize_error; \
	})

#define pp_vector_deinit(vector) \
	((void)(free((void *)(vector)->data), (vector)->data = NULL, \
		(vector)->size = (vector)->capacity = 0))

#define pp_vector_last(vector) (&(vector)->data[(vector)->size - 1])

#define pp_vector_sort(vector, compare) \
	((vector)->size ? qsort((void *)(vector)->data, (vector)->size, \
				sizeof(__typeof__(*(vector)->data)), compare) : \
			  (void)0)

/** Loops with `item` pointing at each element. An empty array may be NULL. */
#define PP_EACH_OF(item, array, count) \
	for (__typeof__(*(array)) *item = (array); item && item < (array) + (count); item++)

/** The same for a vector, which must not grow meanwhile. */
#define PP_EACH(item, vector) PP_EACH_OF (item, (vector)->data, (vector)->size)

typedef PP_VECTOR(uint32_t) pp_ids;
typedef PP_VECTOR(const char *) pp_texts;
