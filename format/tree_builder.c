/*
 * Interning stacks is the largest cost of an import, and most of it is waiting for memory. Nodes
 * are therefore placed by the hash of their whole path, which needs no earlier look-up, so that all
 * the slots of a stack can be fetched at once, while the caller does other work.
 */
#include "format/tree.h"

enum { ID_BITS = 23, MODULE_BITS = 64 - 2 * ID_BITS, MAX_NODES = (1 << ID_BITS) - 1 };

/* Four to a cache line. `key` holds the parent plus one and the module's low bits. */
struct pp_tree_slot {
	uint64_t address;
	uint64_t key : ID_BITS + MODULE_BITS;
	uint64_t id_plus_one : ID_BITS; /* 0 in a free slot */
};

static uint64_t key_of(uint32_t parent, uint32_t module)
{
	return (uint64_t)(parent + 1) << MODULE_BITS | module % (1 << MODULE_BITS);
}

static uint64_t extend_hash(uint64_t hash, const struct pp_frame *frame)
{
	hash = (hash + frame->address + ((uint64_t)frame->module << 40) + 1) *
	       0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

void pp_tree_builder_deinit(struct pp_tree_builder *builder)
{
	pp_tree_deinit(&builder->tree);
	pp_vector_deinit(&builder->slots);
	pp_vector_deinit(&builder->path);
}

void pp_tree_builder_clear(struct pp_tree_builder *builder)
{
	builder->tree.frames.size = builder->tree.nodes.size = builder->path.size = 0;
	builder->known_depth = builder->module_bits = 0;
	if (builder->slots.size)
		memset(builder->slots.data, 0, builder->slots.size * sizeof(*builder->slots.data));
}

static struct pp_error *grow(struct pp_tree_builder *builder, size_t nodes)
{
	const struct pp_tree *tree = &builder->tree;
	PP_AUTO_FREE uint64_t *hashes = NULL;
	size_t size = 128;
	while (nodes > size / 16 * 13)
		size *= 2;
	if (nodes > MAX_NODES)
		return pp_fail(PP_ERROR_INPUT, "a chunk has more distinct stacks than the limit");
	PP_TRY(pp_allocate(tree->nodes.size, &hashes));
	PP_TRY(pp_vector_reserve(&builder->slots, size));
	builder->slots.size = 0;
	PP_TRY(pp_vector_resize(&builder->slots, size));
	for (uint32_t id = 0; id < tree->nodes.size; id++) {
		const struct pp_frame *frame = &tree->frames.data[id];
		uint32_t parent = tree->nodes.data[id].parent;
		hashes[id] = extend_hash(parent == PP_NONE ? 0 : hashes[parent], frame);
		size_t at = hashes[id] & (size - 1);
		while (builder->slots.data[at].id_plus_one)
			at = (at + 1) & (size - 1);
		builder->slots.data[at] =
			(struct pp_tree_slot){ frame->address, key_of(parent, frame->module),
					       id + 1 };
	}
	return NULL;
}

/* There is room for one more node. */
static uint32_t find_node(struct pp_tree_builder *builder, uint32_t parent,
			  const struct pp_tree_level *level)
{
	struct pp_tree *tree = &builder->tree;
	struct pp_frame frame = level->frame;
	uint64_t key = key_of(parent, frame.module);
	builder->module_bits |= frame.module;
	for (size_t mask = builder->slots.size - 1, at = level->path_hash & mask;;
	     at = (at + 1) & mask) {
		struct pp_tree_slot slot = builder->slots.data[at];
		uint32_t id = (uint32_t)slot.id_plus_one - 1;
		if (id == PP_NONE) {
			id = (uint32_t)tree->nodes.size++;
			tree->nodes.data[id] = (struct pp_node){ parent, id };
			tree->frames.data[tree->frames.size++] = frame;
			builder->slots.data[at] =
				(struct pp_tree_slot){ frame.address, key, id + 1 };
			return id;
		}
		if (slot.key == key && slot.address == frame.address &&
		    (!(builder->module_bits >> MODULE_BITS) ||
		     tree->frames.data[id].module == frame.module))
			return id;
	}
}

struct pp_error *pp_tree_builder_begin(struct pp_tree_builder *builder,
				       const struct pp_frame *frames, size_t depth)
{
	if (depth > PP_MAX_STACK_DEPTH)
		return pp_fail(PP_ERROR_INPUT,
			       "a stack of %zu frames is deeper than the limit of %d", depth,
			       PP_MAX_STACK_DEPTH);
	PP_TRY(pp_vector_reserve(&builder->path, depth));
	size_t most_nodes = builder->tree.nodes.size + depth;
	PP_TRY(pp_vector_reserve(&builder->tree.nodes, most_nodes));
	PP_TRY(pp_vector_reserve(&builder->tree.frames, most_nodes));
	if (most_nodes > builder->slots.size / 16 * 13)
		PP_TRY(grow(builder, most_nodes));
	/* Neighbouring samples share most of their callers, and those need no look-up. */
	struct pp_tree_level *path = builder->path.data;
	size_t shared = 0, comparable = PP_MIN(depth, builder->known_depth);
	while (shared < comparable &&
	       path[shared].frame.address == frames[depth - 1 - shared].address &&
	       path[shared].frame.module == frames[depth - 1 - shared].module)
		shared++;
	uint64_t hash = shared ? path[shared - 1].path_hash : 0;
	for (size_t level = shared; level < depth; level++) {
		const struct pp_frame *frame = &frames[depth - 1 - level];
		hash = extend_hash(hash, frame);
		path[level] = (struct pp_tree_level){ *frame, hash };
		__builtin_prefetch(&builder->slots.data[hash & (builder->slots.size - 1)]);
	}
	builder->path.size = depth;
	builder->known_depth = shared;
	return NULL;
}

uint32_t pp_tree_builder_end(struct pp_tree_builder *builder)
{
	struct pp_tree_level *path = builder->path.data;
	size_t level = builder->known_depth, depth = builder->path.size;
	uint32_t at = level ? path[level - 1].node : PP_NONE;
	for (; level < depth; level++)
		at = path[level].node = find_node(builder, at, &path[level]);
	builder->known_depth = depth;
	return at;
}

struct pp_error *pp_tree_builder_add(struct pp_tree_builder *builder, const struct pp_frame *frames,
				     size_t depth, uint32_t *node)
{
	PP_TRY(pp_tree_builder_begin(builder, frames, depth));
	*node = pp_tree_builder_end(builder);
	return NULL;
}
