/*
 * The two sides of a comparison, each a list of runs, with their costs brought to one unit. Add the
 * results, call pp_runs_prepare(), and hand the runs to pp_diff(), pp_gate_run() or an exporter.
 */
#pragma once

#include "convert/compare/statistics.h"
#include "convert/query/document.h"
#include "convert/query/selection.h"
#include "format/base/number.h"

/** All runs are open at once, and systems allow a process about a thousand open files. */
#define PP_MAX_RUNS_A_SIDE 200

enum pp_side { PP_BASE, PP_HEAD, PP_SIDES };

extern const char *const pp_side_names[PP_SIDES];

#define PP_EACH_SIDE(side) for (enum pp_side side = PP_BASE; side < PP_SIDES; side++)

struct pp_run {
	struct pp_selection *selection;
	const char *name;
	enum pp_side side;
	uint32_t source;	/* or PP_NONE for the whole result */
	int64_t samples, total; /* of the selection, as stored */
	pp_quantity scale;	/* from a stored value to a cost in the comparison's `event` */
	double divisor;		/* the amount of what the costs are per, or 0 */
	bool has_sampling_noise;
	pp_ids modules, functions; /* by the result's id: the key in the matching */
};

struct pp_runs_options {
	struct pp_filter filter;
	bool each_source; /* each recording of a result is a run */
	bool normalizes;  /* every run is scaled to the mean total of head */
	const char *per;  /* the counter or interval that divides a run's costs, or NULL */
};

struct pp_side_result {
	struct pp_result *result;
	enum pp_side side;
};

enum pp_compared {
	PP_COMPARED_EVENT, /* the filter's, or else the default */
	PP_COMPARED_WAITS, /* the same, but wait time is the default */
	/* Only for pp_diff(): a cost is a duration, a sample is an interval, and no code is
	   matched. */
	PP_COMPARED_TASKS,
	PP_COMPARED_FRAMES,
};

/** A zeroed one is empty. */
struct pp_runs {
	enum pp_compared compared; /* set it before pp_runs_prepare() */
	struct pp_strings strings;
	const char *names[PP_SIDES]; /* what the user called the sides */
	PP_VECTOR(struct pp_side_result) results;
	PP_VECTOR(struct pp_run) list;
	size_t counts[PP_SIDES];
	int64_t stored_rows;
	const char *stripped;  /* the name of a result that has only its totals left, or NULL */
	struct pp_event event; /* the first run's name, with the finest unit of any run */
	bool is_normalized;
	pp_quantity whole; /* what every run then costs */
	const char *per;
	double sample_costs[PP_SIDES]; /* of an average sample; 0 without sampling noise */
	struct pp_matching *matching;
};

void pp_runs_deinit(struct pp_runs *runs);

/** Takes over `result`, even on failure. All of base comes before head. */
PP_MUST_USE struct pp_error *pp_runs_add(struct pp_runs *runs, enum pp_side side,
					 struct pp_result *result);

/** Needs a result on each side. Unlike events are left for pp_obstacles_find() to report. */
PP_MUST_USE struct pp_error *pp_runs_prepare(struct pp_runs *runs,
					     const struct pp_runs_options *options);

static inline bool pp_runs_compare_intervals(const struct pp_runs *runs)
{
	return runs->compared >= PP_COMPARED_TASKS;
}

static inline struct pp_result *pp_run_result(const struct pp_run *run)
{
	return run->selection->result;
}

/** Whether a source is a recording, and not data that was added to one, and is part of the run. */
bool pp_run_has_recording(const struct pp_run *run, uint32_t source);

/** The number of recordings that the run sums. */
size_t pp_run_recordings(const struct pp_run *run);

/** Whether two names of events differ only in how precisely the processor took the samples. */
bool pp_events_are_alike(const char *a, const char *b);

/** Adds a stored cost of the run, which it measured in so many samples. */
void pp_run_observe(const struct pp_run *run, int64_t cost, int64_t samples, struct pp_sums *sums);

struct pp_estimate pp_runs_estimate(const struct pp_runs *runs, enum pp_side side,
				    const struct pp_sums *sums);

/** The cost of everything selected. */
struct pp_estimate pp_runs_total(const struct pp_runs *runs, enum pp_side side);

/** Whether nothing tells how much runs differ: one sampled run stands against one. */
bool pp_runs_are_single(const struct pp_runs *runs);

/** Whether anything tells the noise, or that there is none. */
bool pp_runs_know_noise(const struct pp_runs *runs);

/** The sentence that says how little single runs tell. */
const char *pp_runs_single_caveat(const struct pp_runs *runs);

/** Whether all stacks are there, and reading them takes no time that a user would notice. */
bool pp_runs_are_small(const struct pp_runs *runs);

/** A column of costs, and a value for it: exact where it is whole, or a share when normalized. */
struct pp_column pp_runs_column(const struct pp_runs *runs, const char *key, const char *title);
struct pp_value pp_runs_value(const struct pp_runs *runs, pp_quantity cost);

/** A cost for people. */
struct pp_number pp_runs_text(const struct pp_runs *runs, pp_quantity cost);

/** "+12.3%", or "new" for the infinite change from nothing. */
struct pp_number pp_change_text(double change);

/** " per run", " per request" or nothing, to follow a cost. */
PP_MUST_USE struct pp_error *pp_runs_basis(const struct pp_runs *runs, struct pp_strings *strings,
					   const char **basis);

/** Adds the fields that say what was compared, and the table "runs". */
PP_MUST_USE struct pp_error *pp_runs_fields(const struct pp_runs *runs,
					    struct pp_document *document);
PP_MUST_USE struct pp_error *pp_runs_table(const struct pp_runs *runs,
					   struct pp_document *document);
