"""What the commands and the views have to say of a result, worked out by the independent reader."""
import struct
from collections import Counter

from support.reader import UNKNOWN_TIME, rows_of

SUMS = ("samples", "self", "total_samples", "total")
STREAM_IDS = {"process", "module", "thread", "series", "event", "caller_module", "callee_module"}
# A view that lists a table: the table, and its columns. A * marks one that gains "_id".
PLAIN_VIEWS = {
    "sources": ("source", "id parent* format path size modified_ns complete stripped start_ns "
                          "end_ns"),
    "properties": ("property", "source* key value"), "labels": ("label", "source* key value"),
    "log": ("log", "source* wall_ns level message"), "marks": ("mark", "source* name time_ns"),
    "clocks": ("clock", "source* name time_ns reading ns_per_tick"),
    "processes": ("process", "id source* pid name start_ns"),
    "threads": ("thread", "id process* tid name start_ns end_ns"),
    "tags": ("tag", "id previous* key unit"),
    "series": ("series", "id source* kind name unit track rows"),
    "modules": ("module", "id source* kind name path build_id"),
    "functions": ("function", "id name kind module*"),
    "resolutions": ("resolution", "module* status detail code_path symbols_path note"),
    "search_paths": ("search_path", "kind path replacement state"),
    "events": ("event", "id name unit kind samples lost throttles truncated"),
}


def known(value):
    return None if value in (-1, UNKNOWN_TIME) else value


def scaled(event, value):
    return value / 10**event["decimals"] if event["decimals"] else value


def sums_of(event, sums):
    return {key: scaled(event, value) if key in ("self", "total") else value
            for key, value in zip(SUMS, sums)}


class Answers:
    """`totals` are the reader's sums of the samples, taken before any were stripped."""

    def __init__(self, result, totals):
        self.result, self.tables, self.totals = result, result.tables, totals

    def name(self, table, row_id):
        return self.tables[table][row_id]["name"]

    def label(self, grouping, item):
        if grouping < 2:
            module = self.tables["function"][item]["module"]
            return {"function": self.name("function", item), "module": self.name("module", module)}
        if grouping == 3:
            return {"tid": known(self.tables["thread"][item]["tid"])}
        return {"module": self.name("module", item)}

    def costs(self, event, grouping):
        return [{**self.label(grouping, item), **sums_of(event, sums)}
                for (of, how, item), sums in self.totals.items()
                if (of, how) == (event["id"], grouping)]

    def reports(self):
        """Those that need only the index. The totals of counted calls are not in it."""
        for event in self.tables["event"]:
            for grouping, words in ((0, []), (1, ["--no-inline"]), (4, ["--by", "module"])):
                rows = self.costs(event, grouping)
                if event["kind"] == "counted":
                    rows = [{key: row[key] for key in row if not key.startswith("total")}
                            for row in rows]
                if rows:
                    yield ["report", "--event", event["name"], "--metrics", "none", *words], {
                        "event": event["name"], "unit": event["unit"], "rows": rows}

    def info(self):
        return ["info"], {
            "format_version": 1, "complete": all(row["complete"] for row in self.tables["source"]),
            "events": [{"name": row["name"], "unit": row["unit"], "samples": row["samples"],
                        "total": scaled(row, row["total"])} for row in self.tables["event"]],
            "marks": [{"name": row["name"]} for row in self.tables["mark"]]}

    def places(self, sample):
        """The sample's stack from the leaf up, with inlined functions."""
        for frame in sample["frames"]:
            site = self.result.locations[frame]
            while site >= 0:
                row = self.result.sites[site]
                yield (self.name("function", row["function"]), self.name("module", frame[0]),
                       self.tables["file"][row["file"]]["path"] if row["file"] >= 0 else None,
                       row["line"] or None)
                site = row["caller"]

    def samples(self):
        rows, places = [], Counter()
        for sample in self.result.samples():
            event = self.tables["event"][sample["event"]]
            rows.append({"event": event["name"], "value": scaled(event, sample["value"]),
                         "count": sample["count"], "time_ns": known(sample["time_ns"]),
                         "cpu": known(sample["cpu"]), "thread_id": sample["thread"],
                         "tag_id": known(sample["tag"]), "truncated": int(sample["end"] > 0)})
            places.update((depth, *place) for depth, place in enumerate(self.places(sample)))
        yield ["sql", "SELECT * FROM samples"], {"rows": rows}
        columns = ("depth", "function", "module", "file", "line")
        listed = ", ".join("k." + column for column in columns)
        yield ["sql", f"SELECT {listed}, count(*) AS n FROM samples JOIN stacks k "
                      f"USING (stack_id) GROUP BY {listed}"], {
            "rows": [dict(zip(columns, place), n=n) for place, n in places.items()]}

    def stream(self, name):
        for chunk in self.tables["chunk"]:
            for row in rows_of(self.result.columns[chunk["id"]], name):
                cells = {key + "_id" * (key in STREAM_IDS): known(row[key]) for key in row}
                if name == "readings":
                    (cells["value"],) = struct.unpack("<d", struct.pack("<q", row["value"]))
                yield {**cells, "source_id": chunk["source"]}

    def details(self):
        """Those that need the streams."""
        yield from self.samples()
        for name in ("mappings", "switches", "intervals", "readings", "calls"):
            if rows := list(self.stream(name)):
                yield ["sql", f"SELECT * FROM {name}"], {"rows": rows}

    def views(self):
        views = {view: [{column.replace("*", "_id"): known(row[column.rstrip("*")])
                         for column in columns.split()} for row in self.tables[table]]
                 for view, (table, columns) in PLAIN_VIEWS.items()}
        for grouping, view in enumerate(("function_totals", "function_totals_no_inline",
                                         "module_totals", "thread_totals")):
            left_out = ("self", "total_samples") if grouping == 3 else ()
            views[view] = [{"event": event["name"], **{key: row[key] for key in row
                                                       if key not in left_out}}
                           for event in self.tables["event"] for row in self.costs(event, grouping)]
        return views
