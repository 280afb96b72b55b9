#include "tests/fuzz/queries.h"

#define R FUZZ_RESULT

static const char *const queries[] = {
	"info " R,
	"info " R " --format json",
	"log " R,
	"sources " R,
	"metrics " R,
	"report " R,
	"report " R " --by line --format csv",
	"report " R " --by module --format markdown --time 1ms:",
	"report " R " --by thread --metrics builtin --format json",
	"report " R " --by process --no-inline --focus a --ignore z",
	"report " R " --by cpu --during *",
	"report " R " --by task --metrics builtin",
	"report " R " --by frame",
	"report " R " --by object",
	"report " R " --by frequency",
	"report " R " --by sleep-state",
	"report " R " --top-down",
	"report " R " --bottom-up --format json",
	"report " R " --callers f",
	"report " R " --callees main",
	"report " R " --concurrency",
	"report " R " --concurrency --by thread",
	"timeline " R,
	"timeline " R " --by function --metrics builtin --format json",
	"annotate " R " main",
	"annotate " R " f --interleave --base " R,
	"export " R " --format html",
	"export " R " --format pprof",
	"export " R " --format folded --by thread",
	"export " R " --format flamegraph",
	"export " R " --format speedscope",
	"export " R " --format trace-event",
	"export " R " --format perf",
	"export " R " --format tables -o tables --force",
	"sql " R " SELECT*FROM`samples`",
	"sql " R " SELECT*FROM`intervals`,`readings`LIMIT(99)",
	"diff " R " " R,
	"diff " R " " R " --by path --normalize --each-source",
	"diff " R " " R " --format html",
	"diff " R " " R " --format pprof",
	"check " R " " R " --allow-single --format junit",
	"trend " R " " R,
	"merge " R " " R " -o out" PP_RESULT_EXTENSION " --force",
	"strip " R " --raw -o out" PP_RESULT_EXTENSION " --force",
	"strip " R " --snapshots -o out" PP_RESULT_EXTENSION " --force",
	"resolve " R " --explain",
	"verify " R " --repair",
};

void fuzz_query(struct fuzz_input *input)
{
	fuzz_command(queries[fuzz_roll(input, PP_COUNT(queries))], NULL);
}
