#include "importers/perf/file.h"

#include <inttypes.h>
#include <unistd.h>

#define LITTLE_MAGIC "PERFILE2"
#define BIG_MAGIC "2ELIFREP"
#define VERSION_1_MAGIC "PERFFILE"

enum { MAGIC_BYTES = 8, MAX_SECTION_BYTES = 1 << 30 };

void pp_perf_file_deinit(struct pp_perf_file *file)
{
	PP_EACH (region, &file->regions)
		pp_input_destroy(region->owned);
	pp_vector_deinit(&file->regions);
}

static bool has_magic(const struct pp_input *input, const char *magic)
{
	return pp_starts_with((const char *)input->prefix.data, magic);
}

bool pp_perf_file_probe(const struct pp_input *input)
{
	return has_magic(input, LITTLE_MAGIC) || has_magic(input, BIG_MAGIC) ||
	       has_magic(input, VERSION_1_MAGIC);
}

struct pp_error *pp_perf_file_load(const struct pp_perf_file *file, struct pp_perf_section section,
				   struct pp_buffer *storage, struct pp_cursor *cursor)
{
	if (section.size > MAX_SECTION_BYTES)
		return pp_fail(PP_ERROR_INPUT,
			       "%s: byte %" PRIu64 ": a section is larger than the limit of 1 GiB",
			       file->input->name, section.offset);
	PP_TRY(pp_input_load(file->input, section.offset, section.size, storage, cursor));
	cursor->big_endian = file->big_endian;
	return NULL;
}

static struct pp_error *read_section(struct pp_cursor *cursor, struct pp_perf_section *section)
{
	PP_TRY(pp_cursor_u64(cursor, &section->offset));
	return pp_cursor_u64(cursor, &section->size);
}

static bool lies_within(const struct pp_perf_file *file, struct pp_perf_section section)
{
	return section.offset <= file->input->size &&
	       section.size <= file->input->size - section.offset;
}

typedef struct pp_error *attr_visitor(void *context, struct pp_cursor attr, struct pp_cursor ids);

static struct pp_error *each_attr(const struct pp_perf_file *file, attr_visitor *visit,
				  void *context)
{
	PP_LOCAL(pp_buffer) table_bytes = { 0 };
	PP_LOCAL(pp_buffer) id_bytes = { 0 };
	struct pp_cursor table;
	PP_TRY(pp_perf_file_load(file, file->attr_table, &table_bytes, &table));
	for (uint64_t all_ids = 0; pp_cursor_left(&table);) {
		struct pp_cursor attr, ids;
		struct pp_perf_section id_section;
		PP_TRY(pp_cursor_sub(&table, file->attr_stride - PP_PERF_SECTION_BYTES, &attr));
		PP_TRY(read_section(&table, &id_section));
		PP_TRY(pp_perf_file_load(file, id_section, &id_bytes, &ids));
		all_ids += id_section.size;
		if (all_ids > file->input->size)
			return pp_cursor_fail(&table, "the events' id lists overlap");
		PP_TRY(visit(context, attr, ids));
	}
	return NULL;
}

static struct pp_error *add_attr(void *attrs, struct pp_cursor attr, struct pp_cursor ids)
{
	return pp_perf_attrs_add(attrs, attr, ids);
}

/* The bitmap is an array of the writer's `long`. The host name's bit, always set, tells its width.
 */
static struct pp_error *read_bitmap(struct pp_cursor *header, bool *bits)
{
	const uint8_t *bytes;
	PP_TRY(pp_cursor_array(header, PP_PERF_FEATURE_COUNT / 8, 1, &bytes));
	bool narrow = header->big_endian &&
		      !(pp_load_u64(bytes, true) >> PP_PERF_FEATURE_HOSTNAME & 1) &&
		      (pp_load_u32(bytes, true) >> PP_PERF_FEATURE_HOSTNAME & 1);
	unsigned byte_swap = !header->big_endian ? 0 : narrow ? 3 : 7;
	for (unsigned bit = 0; bit < PP_PERF_FEATURE_COUNT; bit++)
		bits[bit] = bytes[(bit / 8) ^ byte_swap] >> bit % 8 & 1;
	return NULL;
}

static struct pp_error *find_features(struct pp_perf_file *file, const bool *bits, uint64_t offset)
{
	PP_LOCAL(pp_buffer) storage = { 0 };
	struct pp_error *cut = NULL;
	for (unsigned feature = 0; feature < PP_PERF_FEATURE_COUNT; feature++) {
		struct pp_cursor entry;
		if (!bits[feature])
			continue;
		struct pp_error *error =
			pp_perf_file_load(file, (struct pp_perf_section){ offset, PP_PERF_SECTION_BYTES }, &storage, &entry) ?:
				read_section(&entry, &file->features[feature]);
		if (error)
			return pp_error_first(error, cut);
		file->has_feature[feature] = lies_within(file, file->features[feature]);
		if (!file->has_feature[feature] && !cut)
			cut = pp_fail(PP_ERROR_TRUNCATED,
				      "%s: byte %" PRIu64
				      ": the file ends before header section %u does",
				      file->input->name, file->input->size, feature);
		offset += PP_PERF_SECTION_BYTES;
	}
	return cut;
}

static struct pp_error *find_data(struct pp_perf_file *file, struct pp_perf_section data,
				  const bool *feature_bits)
{
	const struct pp_input *input = file->input;
	struct pp_perf_region *region = file->regions.data;
	region->start = PP_MIN(data.offset, input->size);
	file->is_cut = !data.size || !lies_within(file, data);
	if (file->is_cut)
		return pp_fail(
			PP_ERROR_TRUNCATED, "%s: byte %" PRIu64 ": %s", input->name, input->size,
			data.size ?
				"the file was cut short, inside its records" :
				"the recording was never finished; its recorder may have been killed");
	region->end = data.offset + data.size;
	region->end_is_stated = true;
	return find_features(file, feature_bits, region->end);
}

static struct pp_error *read_file_header(struct pp_perf_file *file, struct pp_import *import,
					 struct pp_cursor *header, uint64_t header_size,
					 struct pp_perf_attrs *attrs)
{
	struct pp_perf_section data, event_types;
	bool feature_bits[PP_PERF_FEATURE_COUNT] = { 0 };
	struct pp_cursor stride_field = *header;
	PP_TRY(pp_cursor_u64(header, &file->attr_stride));
	PP_TRY(read_section(header, &file->attr_table));
	struct pp_cursor data_field = *header;
	PP_TRY(read_section(header, &data));
	PP_TRY(read_section(header, &event_types));
	if (header_size > PP_PERF_OLD_HEADER_BYTES)
		PP_TRY(read_bitmap(header, feature_bits));
	if (file->attr_stride <= PP_PERF_SECTION_BYTES || file->attr_table.size % file->attr_stride)
		return pp_cursor_fail(&stride_field,
				      "an event table of %" PRIu64
				      " bytes cannot have entries of %" PRIu64,
				      file->attr_table.size, file->attr_stride);
	if (data.offset < header_size || (data.size && data.offset > file->input->size))
		return pp_cursor_fail(&data_field, "the records cannot start at byte %" PRIu64,
				      data.offset);
	PP_TRY(each_attr(file, add_attr, attrs));
	return pp_import_salvage(import, find_data(file, data, feature_bits));
}

struct pp_error *pp_perf_file_sibling(const struct pp_perf_file *file, const char *name,
				      char **path)
{
	const char *own = file->input->path;
	*path = NULL;
	if (!own || strcmp(pp_base_name(own), "data") != 0)
		return NULL;
	return pp_format(path, "%.*s%s", (int)(pp_base_name(own) - own), own, name);
}

static struct pp_error *open_parts(struct pp_perf_file *file, const struct pp_observer *observer)
{
	for (size_t number = 0;; number++) {
		char name[32];
		PP_AUTO_FREE char *path = NULL;
		PP_AUTO(pp_input) *part = NULL;
		snprintf(name, sizeof(name), "data.%zu", number);
		PP_TRY(pp_perf_file_sibling(file, name, &path));
		if (!path || access(path, F_OK))
			return NULL;
		PP_TRY(pp_input_open(path, NULL, observer, &part));
		PP_TRY(pp_vector_push(&file->regions, (struct pp_perf_region){
							      .input = part,
							      .end = part->size,
							      .big_endian = file->big_endian,
						      }));
		pp_vector_last(&file->regions)->owned = PP_TAKE(part);
	}
}

struct pp_error *pp_perf_file_open(struct pp_perf_file *file, struct pp_import *import,
				   struct pp_perf_attrs *attrs)
{
	const struct pp_input *input = file->input = import->input;
	struct pp_cursor header =
		pp_cursor_over(input->prefix.data, input->prefix.size, input->name);
	if (!pp_perf_file_probe(input))
		return pp_cursor_fail(&header, "not a perf.data file");
	header.big_endian = file->big_endian = has_magic(input, BIG_MAGIC);
	PP_TRY(pp_cursor_skip(&header, MAGIC_BYTES));
	struct pp_cursor size_field = header;
	uint64_t header_size;
	PP_TRY(pp_cursor_u64(&header, &header_size));
	PP_TRY(pp_vector_push(&file->regions, (struct pp_perf_region){
						      .input = input,
						      .start = PP_PERF_PIPE_HEADER_BYTES,
						      .end = input->size,
						      .big_endian = file->big_endian,
					      }));
	file->is_pipe = header_size == PP_PERF_PIPE_HEADER_BYTES;
	if (file->is_pipe)
		return NULL;
	if (header_size != PP_PERF_OLD_HEADER_BYTES && header_size != PP_PERF_FILE_HEADER_BYTES)
		return pp_cursor_fail(&size_field, "no perf writes a header of %" PRIu64 " bytes",
				      header_size);
	PP_TRY(read_file_header(file, import, &header, header_size, attrs));
	/* A killed recorder leaves no features to say that it wrote a folder. */
	bool is_split = file->has_feature[PP_PERF_FEATURE_DIR_FORMAT];
	if (is_split || file->is_cut)
		PP_TRY(open_parts(file, import->result->observer));
	if (is_split && !input->path)
		return pp_cursor_fail(&header,
				      "this is part of a recording folder; import the folder");
	return NULL;
}

bool pp_perf_file_plain_has_feature(const struct pp_perf_file *file, unsigned feature)
{
	/* The index of AUX records holds file offsets, and perf can do without it. */
	return file->has_feature[feature] && feature != PP_PERF_FEATURE_COMPRESSED &&
	       feature != PP_PERF_FEATURE_DIR_FORMAT && feature != PP_PERF_FEATURE_AUXTRACE;
}

static struct pp_error *put_words(struct pp_buffer *out, bool big_endian, const uint64_t *words,
				  size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint8_t bytes[8];
		pp_store_u64(bytes, words[i], big_endian);
		PP_TRY(pp_buffer_append(out, bytes, sizeof(bytes)));
	}
	return NULL;
}

struct plain_attrs {
	uint64_t ids_offset;
	struct pp_buffer table, ids;
};

static void plain_attrs_deinit(struct plain_attrs *plain)
{
	pp_buffer_deinit(&plain->table);
	pp_buffer_deinit(&plain->ids);
}

static struct pp_error *copy_attr(void *context, struct pp_cursor attr, struct pp_cursor ids)
{
	struct plain_attrs *plain = context;
	uint64_t section[] = { plain->ids_offset + plain->ids.size, pp_cursor_left(&ids) };
	PP_TRY(pp_buffer_append(&plain->table, attr.at, pp_cursor_left(&attr)));
	PP_TRY(put_words(&plain->table, attr.big_endian, section, PP_COUNT(section)));
	return pp_buffer_append(&plain->ids, ids.at, pp_cursor_left(&ids));
}

struct pp_error *pp_perf_file_plain_head(const struct pp_perf_file *file, uint64_t data_size,
					 struct pp_buffer *head)
{
	if (file->is_pipe)
		return pp_buffer_append(head, file->input->prefix.data, PP_PERF_PIPE_HEADER_BYTES);
	PP_LOCAL(plain_attrs) plain = { .ids_offset = PP_PERF_FILE_HEADER_BYTES };
	PP_TRY(each_attr(file, copy_attr, &plain));
	uint64_t table_offset = plain.ids_offset + plain.ids.size, bitmap[4] = { 0 };
	uint64_t fields[] = {
		PP_PERF_FILE_HEADER_BYTES,
		file->attr_stride,
		table_offset,
		plain.table.size,
		table_offset + plain.table.size,
		data_size,
		0,
		0,
	};
	for (unsigned feature = 0; feature < PP_PERF_FEATURE_COUNT; feature++)
		bitmap[feature / 64] |= (uint64_t)pp_perf_file_plain_has_feature(file, feature)
					<< feature % 64;
	PP_TRY(pp_buffer_append(head, file->input->prefix.data, MAGIC_BYTES));
	PP_TRY(put_words(head, file->big_endian, fields, PP_COUNT(fields)));
	PP_TRY(put_words(head, file->big_endian, bitmap, PP_COUNT(bitmap)));
	PP_TRY(pp_buffer_append(head, plain.ids.data, plain.ids.size));
	return pp_buffer_append(head, plain.table.data, plain.table.size);
}

struct pp_error *pp_perf_file_plain_feature_table(const struct pp_perf_file *file,
						  uint64_t data_end, struct pp_buffer *table)
{
	uint64_t offset = data_end;
	for (unsigned feature = 0; feature < PP_PERF_FEATURE_COUNT; feature++)
		offset += pp_perf_file_plain_has_feature(file, feature) ? PP_PERF_SECTION_BYTES : 0;
	for (unsigned feature = 0; feature < PP_PERF_FEATURE_COUNT; feature++) {
		if (!pp_perf_file_plain_has_feature(file, feature))
			continue;
		uint64_t section[] = { offset, file->features[feature].size };
		PP_TRY(put_words(table, file->big_endian, section, PP_COUNT(section)));
		offset += section[1];
	}
	return NULL;
}
