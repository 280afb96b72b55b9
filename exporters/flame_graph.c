/* The flame graph of one event. */
#include "exporters/flame_graph.h"

#include "convert/query/call_tree.h"
#include "exporters/exporter.h"
#include "format/base/number.h"

#include <xxhash.h>

struct drawing {
	const struct pp_export *export;
	struct pp_named_tree named;
	struct pp_flame_graph graph;
	int64_t whole;
};

static void drawing_deinit(struct drawing *drawing)
{
	pp_named_tree_deinit(&drawing->named);
	pp_flame_graph_deinit(&drawing->graph);
}

/* Warm for programs, blue for the kernel, green for JIT code, grey for the rest. A name keeps its
 * shade. */
static uint32_t colour_of(const struct drawing *drawing, uint32_t key)
{
	uint32_t module = key == PP_NONE ? PP_NONE : drawing->named.modules.data[key];
	if (module == PP_NONE || *drawing->named.names.data[key] == '[')
		return 0xd4d4d8;
	const char *name = drawing->named.names.data[key];
	uint64_t hash = XXH3_64bits(name, strlen(name));
	uint32_t hue = hash & 0x3f, light = hash >> 8 & 0x1f;
	switch (drawing->export->result->profile.modules.data[module].kind) {
	case PP_MODULE_KERNEL:
	case PP_MODULE_KERNEL_MODULE:
		return 0x78b0f0 + (light << 16) + (hue / 2 << 8);
	case PP_MODULE_JIT:
		return 0x70c880 + (hue << 16) + (light << 8);
	default:
		return 0xf89050 + ((hue + light / 2) << 8) + light;
	}
}

static int64_t width_of(const struct drawing *drawing, const struct pp_cost *cost)
{
	return drawing->export->by_samples ? cost->total_samples : cost->total;
}

static struct pp_number amount(const struct drawing *drawing, int64_t value)
{
	const struct pp_event *event = pp_selection_event(drawing->export->selection);
	return pp_number_quantity((double)value / (double)pp_power_of_ten(event->decimals),
				  event->unit);
}

static struct pp_error *add_frame(struct drawing *drawing, uint32_t key, const struct pp_cost *cost,
				  int64_t start, uint32_t depth)
{
	double whole = (double)(drawing->whole ?: 1);
	struct pp_flame_frame frame = {
		.name = key == PP_NONE ? "all" : drawing->named.names.data[key],
		.start = (double)start / whole,
		.width = key == PP_NONE ? 1 : (double)width_of(drawing, cost) / whole,
		.depth = depth,
		.colour = colour_of(drawing, key),
	};
	PP_TRY(pp_strings_printf(
		&drawing->named.strings, &frame.details, "%s samples, %.2f%%; total %s, self %s",
		pp_number_grouped(cost->total_samples).text, 100 * frame.width,
		amount(drawing, cost->total).text, amount(drawing, cost->self).text));
	return pp_vector_push(&drawing->graph.frames, frame);
}

static struct pp_error *add_frames(struct drawing *drawing)
{
	const struct pp_call_tree *tree = &drawing->named.tree;
	struct pp_cost all = { .total_samples = tree->samples, .total = tree->total };
	drawing->whole = width_of(drawing, &all);
	PP_TRY(add_frame(drawing, PP_NONE, &all, 0, 0));
	struct level {
		uint32_t node;
		int64_t next_start;
	};
	PP_LOCAL_VECTOR(struct level, path);
	PP_TRY(pp_vector_push(&path, (struct level){ PP_NONE, 0 }));
	for (uint32_t id = 0; id < tree->nodes.size;) {
		while (pp_vector_last(&path)->node != tree->nodes.data[id].parent)
			path.size--;
		int64_t start = pp_vector_last(&path)->next_start,
			width = width_of(drawing, &tree->costs.data[id]);
		pp_add(&pp_vector_last(&path)->next_start, width);
		if (!width || (double)width < (double)drawing->whole * PP_FLAME_SMALLEST_SHARE) {
			drawing->graph.is_pruned |= width != 0;
			id += tree->sizes.data[id];
			continue;
		}
		PP_TRY(add_frame(drawing, tree->nodes.data[id].frame, &tree->costs.data[id], start,
				 (uint32_t)path.size));
		PP_TRY(pp_vector_push(&path, (struct level){ id++, start }));
	}
	return NULL;
}

/* Stacks go under their program's name once a second program has a visible share of the samples. */
static struct pp_error *choose_roots(const struct pp_export *export, enum pp_group_by *by)
{
	*by = export->by;
	if (*by != PP_GROUP_BY_COUNT)
		return NULL;
	const struct pp_profile *profile = &export->result->profile;
	PP_AUTO_FREE pp_costs threads = { 0 };
	PP_TRY(pp_index_load(export->result, export->selection->event, PP_INDEX_THREAD, &threads));
	const char *main_name = NULL;
	int64_t most = 0, others = 0;
	for (int pass = 0; pass < 2; pass++) {
		for (size_t id = 0; id < threads.size; id++) {
			const char *name =
				profile->processes.data[profile->threads.data[id].process].name;
			if (!pass && threads.data[id].samples > most) {
				most = threads.data[id].samples;
				main_name = name;
			} else if (pass && name != main_name) {
				pp_add(&others, threads.data[id].samples);
			}
		}
	}
	*by = others > pp_selection_event(export->selection)->samples / 100 ? PP_BY_PROCESS :
									      PP_BY_FUNCTION;
	return NULL;
}

static struct pp_error *write_flame_graph(const struct pp_export *export)
{
	PP_LOCAL(drawing) drawing = { export };
	const struct pp_call_tree *tree = &drawing.named.tree;
	enum pp_group_by by;
	PP_TRY(choose_roots(export, &by));
	PP_TRY(pp_named_tree_build(export->selection, by, &drawing.named));
	PP_EACH (cost, &tree->costs)
		if (!export->by_samples && cost->self < 0)
			return pp_fail(PP_ERROR_USAGE,
				       "%s has negative values, which a flame graph cannot show",
				       export->result->name);
	PP_TRY(add_frames(&drawing));
	drawing.graph.title = export->title ?: pp_base_name(export->result->name);
	PP_TRY(pp_strings_printf(
		&drawing.named.strings, &drawing.graph.subtitle, "%s: %s in %s%s%s%s",
		pp_selection_event(export->selection)->name, amount(&drawing, tree->total).text,
		pp_number_counted(tree->samples, "sample").text,
		export->selection->is_filtered ? ", filtered" : "",
		pp_profile_is_complete(&export->result->profile) ? "" : ", incomplete",
		drawing.graph.is_pruned ? ". Frames under 0.01% may be left out." : ""));
	return pp_flame_graph_write(&drawing.graph, export->stream);
}

const struct pp_exporter pp_flame_graph_exporter = {
	.name = "flamegraph",
	.description = "a self-contained SVG flame graph of one event",
	.endings = { ".svg" },
	.write = write_flame_graph,
};
