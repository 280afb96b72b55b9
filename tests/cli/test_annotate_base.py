"""annotate --base: the lines of two builds side by side, and the assembly of one."""
from support.listings import WORK, ListingCase, by_address, by_line, line
from support.perfdata import Event

OLD = WORK.read_text()
SHIFTED = "/* one */\n/* two */\n" + OLD
GROWN = SHIFTED.replace("\t\tif (sum & 64)\n", "\t\tsink = sink / count; /* divides */\n"
                                               "\t\tif (sum & 64)\n")


class Base(ListingCase):
    def side(self, name, text, costs, *words, folder=None, function="work", flags=()):
        """Builds a version, and imports a sample of each value at its commented line."""
        elf = self.program(*flags, name=name, folder=folder or f"{name}-src", text=text)
        listing = self.listing(elf, function)
        stacks = [(value, self.first(listing, comment, text)) for comment, value in costs.items()]
        return self.imported(self.recorded(elf, *stacks), *words, name=name)

    def compare(self, base, head, *words, function="work"):
        self.work = self.json("annotate", head, function, "--base", base, *words)
        for row in self.work["lines"]:
            self.assertEqual(row["delta"], row["head"] - row["base"])
        return self.work["paired_by"], {
            (row["base_line"], row["line"]): (row["base"], row["head"])
            for row in self.work["lines"] if row["base"] or row["head"]}

    def grown(self, *words, folder=None):
        base = self.side("old", OLD, {"adds": 1, "calls leaf": 2, "calls hook": 4}, *words,
                         folder=folder)
        head = self.side("new", GROWN, {"adds": 10, "divides": 20, "calls leaf": 40}, folder=folder)
        self.expected = {(line("adds"), line("adds", GROWN)): (1, 10),
                         (None, line("divides", GROWN)): (0, 20),
                         (line("calls leaf"), line("calls leaf", GROWN)): (2, 40),
                         (line("calls hook"), line("calls hook", GROWN)): (4, 0)}
        return base, head

    def test_two_checkouts_are_paired_by_text(self):
        base, head = self.grown()
        self.assertEqual(self.compare(base, head), ("text", self.expected))
        self.assertEqual(by_line(self.work, "edit"), {line("divides", GROWN): "added"})
        self.assertEqual(self.work["blocks"], [])
        self.assertIn("the build ids differ", " ".join(self.work["notes"]))
        self.assertIn("the build ids differ",
                      self.refused("annotate", head, "work", "--base", base, "--assembly"))
        self.assertRegex(self.profpack("annotate", head, "work", "--base", base).text,
                         r"\+20 ns .* \+ +sink = sink / count")
        self.assertEqual(self.compare(head, base)[1],
                         {key[::-1]: costs[::-1] for key, costs in self.expected.items()})
        removed, = (row for row in self.work["lines"] if row["edit"] == "removed")
        self.assertIn("sink / count", removed["text"])

    def test_one_checkout_with_the_base_embedded_or_pointed_at(self):
        base, head = self.grown("--embed", folder="src")
        self.assertEqual(self.compare(base, head), ("text", self.expected))
        self.profpack("strip", base, "--source")
        self.write("before/work.c", OLD)
        self.assertEqual(self.compare(base, head, "--base-source-dir", "before"),
                         ("text", self.expected))

    def test_one_checkout_is_paired_by_code_when_the_function_grew(self):
        self.assertEqual(self.compare(*self.grown(folder="src")), ("code", self.expected))
        self.assertIn("--base-source-dir", " ".join(self.work["notes"]))

    def test_a_function_that_only_moved_needs_neither_source_nor_binary(self):
        base = self.side("old", OLD, {"adds": 1, "calls leaf": 2})
        head = self.side("new", SHIFTED, {"adds": 5})
        self.remove("old", "new", "old-src", "new-src")
        self.assertEqual(self.compare(base, head), ("offset", {
            (line("adds"), line("adds") + 2): (1, 5), (line("calls leaf"), None): (2, 0)}))

    def test_an_edited_line_keeps_its_partner(self):
        edited = SHIFTED.replace("sum += sink;", "sum += sink * 3;")
        base, head = self.side("old", OLD, {"adds": 1}), self.side("new", edited, {"adds": 5})
        self.assertEqual(self.compare(base, head)[1], {(line("adds"), line("adds") + 2): (1, 5)})
        self.assertEqual(by_line(self.work, "edit"), {line("adds") + 2: "changed"})

    def test_one_build_has_its_assembly_compared(self):
        elf = self.program()
        base = self.imported(self.usual(elf), "--embed", name="base")
        head = self.imported(self.recorded(elf, (100, self.adds)), name="head")
        for is_gone in (False, True):
            if is_gone:
                self.remove("app", "src")
            for sign, sides in ((1, (base, head)), (-1, (head, base))):
                self.assertEqual(self.compare(*sides)[0], "number")
                self.assertEqual(by_address(self.work, "delta"),
                                 {self.adds.address: 97 * sign, self.call.address: -4 * sign})
                self.assertEqual(sum(block["delta_total"] for block in self.work["blocks"]),
                                 37 * sign)
                self.assertIn("sum += sink", "".join(row["text"] for row in self.work["lines"]))

    def test_without_build_ids_assembly_is_not_compared(self):
        result = self.imported(self.usual(self.program("-Wl,--build-id=none")))
        self.assertEqual(self.compare(result, result)[1][line("adds"), line("adds")], (3, 3))
        self.assertIn("no build id", " ".join(self.work["notes"]))

    def test_clones_and_renamed_functions(self):
        base = self.side("old", OLD, {"adds": 1})
        clone = 'long work(long) __asm__("work.isra.0");\n' + OLD
        head = self.side("new", clone, {"adds": 5}, function="work.isra.0")
        expected = {(line("adds"), line("adds") + 1): (1, 5)}
        self.assertEqual(self.compare(base, head)[1], expected)
        self.assertIn("In the base, the function is work.", self.work["notes"])
        head = self.side("new", "\n" + OLD.replace("work(", "toil("), {"adds": 5}, function="toil")
        self.assertEqual(self.compare(base, head, "--base-function", "work", function="toil")[1],
                         expected)
        self.assertEqual(self.compare(base, head, function="toil")[1],
                         {(None, line("adds") + 1): (0, 5)})
        self.assertEqual(self.compare(base, head)[1], {(line("adds"), None): (1, 0)})
        self.assertIn("The head has no samples in work.", self.work["notes"])
        self.assertIn("no sampled function", self.refused("annotate", head, "rest", "--base", base))

    def test_events_and_metrics(self):
        elf = self.program()
        clock = self.imported(self.usual(elf), name="clock")
        base, head = (self.imported(self.recorded(
            elf, (cycles, self.adds), (100, self.adds, {"event": 1}),
            events=(Event("cycles", 0, 0), Event("instructions", 0, 1))), name=str(cycles))
            for cycles in (200, 500))
        self.assertRegex(self.refused("annotate", head, "work", "--base", clock),
                         "cpu-clock.*cycles")
        self.compare(base, head, "--metric", "CPI")
        self.assertEqual([by_line(self.work, f"{part}:CPI") for part in ("base", "head", "delta")],
                         [{line("adds"): value} for value in (2, 5, 3)])
        self.assertIn("is an input",
                      self.refused("annotate", head, "work", "--base", base, "-o", base, "--force"))
