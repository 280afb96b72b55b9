"""The resolve command, and the search for files."""
import os
import shutil

from support.programs import ProgramCase, sampled

NAMED = {"exported": 1, "hidden": 1}


class Stripped(ProgramCase):
    """Starts from a result whose binary is stripped, with the debug file out of sight."""

    def setUp(self):
        super().setUp()
        self.elf = self.build()
        self.id = self.elf.build_id.hex()
        self.split()
        self.recording = sampled(self.elf, "exported", "hidden")
        self.result = self.imported(self.recording)

    def paths(self):
        return [(row["kind"], row["path"], row["state"])
                for row in self.json("resolve", self.result, "--list-paths")["search_paths"]]

    def assert_resolves(self, *words, **options):
        self.assertNotIn("hidden", self.names(self.result))
        self.profpack("resolve", self.result, *words, **options)
        self.assertEqual(self.names(self.result), NAMED)

    def test_it_prints_shares_and_the_file_that_served(self):
        self.move("debug/app.debug", "debug/deep/er/anything")
        os.symlink("..", self.folder / "debug/deep/loop")
        os.mkfifo(self.folder / "debug/pipe")
        (row,) = self.json("resolve", self.result, "--search-dir", "debug")["modules"]
        self.assertEqual((row["module"], row["before"], row["after"], row["status"],
                          row["symbols_path"]),
                         ("app", 0, 1, "verified", str(self.folder / "debug/deep/er/anything")))
        self.assertEqual(self.names(self.result), NAMED)

    def test_info_ranks_unresolved_modules_with_their_build_ids(self):
        self.recording.mmap("/nowhere/libhot.so", 0x1000, 0x1000, build_id=b"\xab" * 20)
        self.recording.sample(0x1010, 5, period=9000)
        result = self.imported(self.recording)
        self.assertEqual([(row["module"], row["self"], row["build_id"])
                          for row in self.json("info", result)["unresolved"]],
                         [("libhot.so", 9000, "ab" * 20), ("app", 2000, self.id)])
        self.profpack("resolve", result, "--search-dir", "debug")
        self.assertEqual(len(self.json("info", result)["unresolved"]), 1)

    def test_a_second_run_changes_no_byte(self):
        self.assert_resolves("--search-dir", ".")
        before = self.result.read_bytes()
        self.write("report.txt", "no binary")
        self.assertFalse(self.json("resolve", self.result, "--search-dir", "./")["changed"])
        self.assertEqual(self.result.read_bytes(), before)

    def test_reports_stay_when_files_go(self):
        self.assert_resolves("--search-dir", "debug")
        before = self.json("report", self.result, "--by", "line")
        for name in ("debug/app.debug", "app"):
            (self.folder / name).unlink()
            self.assertTrue(self.json("resolve", self.result)["modules"][0]["cached"])
            self.assertEqual(self.json("report", self.result, "--by", "line"), before)

    def test_a_rebuild_is_refused_with_both_build_ids(self):
        self.assert_resolves("--search-dir", "debug")
        shutil.rmtree(self.folder / "debug")
        rebuilt = self.build("-O0", "-Dhidden=wrong")
        text = self.profpack("resolve", self.result).text
        self.assertIn(self.id, text)
        self.assertIn(rebuilt.build_id.hex(), text)
        self.assertEqual(self.names(self.result), NAMED)
        warning = self.profpack("report", "run.data").messages
        self.assertIn(rebuilt.build_id.hex(), warning)

    def test_the_richest_file_wins_and_explain_says_so(self):
        self.write("a/app", self.elf.path.read_bytes())
        self.build("-O0", name="b/app")
        found = self.json("resolve", self.result, "--explain", "--search-dir", "a", "--search-dir",
                          "b", "--search-dir", "debug")
        verdicts = {os.path.relpath(row["path"], self.folder): (row["outcome"], row["reason"])
                    for row in found["candidates"]}
        self.assertEqual(verdicts["app"], ("accepted", "used for code"))
        self.assertEqual(verdicts["a/app"], ("accepted", "it matches, but adds nothing"))
        self.assertEqual(verdicts["b/app"][0], "refused")
        self.assertEqual(verdicts["debug/app.debug"], ("accepted", "used for symbols, lines"))
        self.assertEqual(self.names(self.result), NAMED)

    def test_sysroot(self):
        self.move("debug/app.debug", f"root/usr/lib/debug/.build-id/{self.id[:2]}/{self.id[2:]}"
                  ".debug")
        self.assert_resolves("--sysroot", "root")

    def test_perfs_cache(self):
        entry = self.folder / "home/.debug/.build-id" / self.id[:2] / self.id[2:]
        self.move("debug/app.debug", f"home/.debug/bin/app/{self.id}/debug")
        entry.parent.mkdir(parents=True)
        entry.symlink_to(f"../../bin/app/{self.id}")
        self.assert_resolves(env={"HOME": str(self.folder / "home")})

    def test_debuglink(self):
        self.execute("objcopy", "--add-gnu-debuglink=debug/app.debug", "app")
        self.move("debug", ".debug")
        self.assert_resolves()

    def test_debuglink_without_build_ids_goes_by_checksum(self):
        elf = self.build("-Wl,--build-id=none")
        self.split(debug="app.dbg")
        self.execute("objcopy", "--add-gnu-debuglink=app.dbg", "app")
        recording = sampled(elf, "exported", "hidden")
        self.assertEqual(self.names(self.imported(recording)), NAMED)
        self.write("app.dbg", (self.folder / "app.dbg").read_bytes() + b"\0")
        self.assertNotIn("hidden", self.names(self.imported(recording)))

    def test_directories_are_remembered_listed_and_removed(self):
        debug = str(self.folder / "debug")
        self.profpack("resolve", self.result, "--remember-only", "--search-dir", "debug",
                      "--source-map", f"/build={debug}")
        self.assertEqual(self.paths(), [("search-dir", debug, "added"),
                                        ("source-map", f"/build={debug}", "added")])
        self.assertIn("changed since the last resolve", self.profpack("info", self.result).text)
        self.assert_resolves()
        self.assertFalse(self.json("info", self.result)["needs_resolve"])
        shutil.rmtree(debug)
        self.profpack("resolve", self.result, "--remember-only", "--remove-path", "debug/")
        self.assertEqual(self.paths()[0], ("search-dir", debug, "removed"))
        self.assertTrue(self.json("info", self.result)["needs_resolve"])
        self.profpack("resolve", self.result, "--remove-path", "/build")
        self.assertEqual(self.paths(), [])
        self.assertEqual(self.names(self.result), NAMED)

    def test_a_path_can_be_removed_while_embedding(self):
        self.profpack("resolve", self.result, "--search-dir", "debug")
        done = self.profpack("resolve", self.result, "--remove-path", "debug", "--embed")
        self.assertIn("Embedded the code of", done.messages)
        self.assertEqual(self.paths(), [])

    def test_info_notices_a_new_file_in_a_directory(self):
        (self.folder / "later").mkdir()
        self.result = self.imported(self.recording, "--search-dir", "later")
        self.assertFalse(self.json("info", self.result)["needs_resolve"])
        self.move("debug/app.debug", "later/app.debug")
        self.assertTrue(self.json("info", self.result)["needs_resolve"])
        self.assert_resolves()

    def test_bad_requests_change_nothing(self):
        before = self.result.read_bytes()
        for message, words in {
            "No such file": ["--search-dir", "debug", "--search-dir", "typo"],
            "not a directory": ["--sysroot", "app"],
            "not a regular file": ["--kallsyms", "debug"],
            "OLD=NEW": ["--source-map", "debug"],
            "not among the remembered": ["--search-dir", "debug", "--remove-path", "other"],
            "--remember-only": ["--list-paths", "--search-dir", "debug"],
            "DEBUGINFOD_URLS": ["--debuginfod"],
            "in place": ["--search-dir", "debug", "-o", "new.profpack"],
        }.items():
            with self.subTest(message):
                self.assertIn(message, self.refused("resolve", self.result, *words,
                                                    env={"DEBUGINFOD_URLS": ""}))
                self.assertEqual(self.result.read_bytes(), before)
        self.assertIn("not a result", self.refused("resolve", "run.data"))

    def test_a_result_without_samples_is_refused(self):
        self.profpack("strip", self.result, "--raw")
        self.assertIn("stripped", self.refused("resolve", self.result))
