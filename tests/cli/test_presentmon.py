"""PresentMon's CSV, in the layouts of its versions."""
from support.case import Case

IDENTITY = "\ufeffApplication,ProcessID,SwapChainAddress,"
# Frame length, CPU time and GPU time, in milliseconds.
GPU_BOUND, CPU_BOUND, PACED = (20, 5, 19.5), (10, 9.75, 4), (16, 4, 6)
FRAMES = [GPU_BOUND] * 6 + [CPU_BOUND] * 3 + [PACED] * 2


def table(titles, cells, frames=FRAMES, who="orbit.exe,7310,0x1F3A0C4D200"):
    text, start = IDENTITY + titles + "\r\n", 500
    for number, (length, cpu, gpu) in enumerate(frames):
        after = frames[min(number + 1, len(frames) - 1)]
        row = cells(start, length, cpu, gpu, after[0] - after[1])
        text += ",".join([who, *(f"{x:.4f}" if isinstance(x, float) else str(x) for x in row)])
        text += "\r\n"
        start += length
    return text


def version_2(**options):
    return table("PresentMode,CPUStartTime,FrameTime,CPUBusy,CPUWait,GPUBusy,DisplayedTime",
                 lambda start, length, cpu, gpu, _: ("Hardware: Independent Flip", float(start),
                                                     length, cpu, length - cpu, gpu, "NA"),
                 **options)


LAYOUTS = {
    "1.x": table("Dropped,TimeInSeconds,msInPresentAPI,msBetweenPresents,msGPUActive",
                 lambda start, length, cpu, gpu, wait: (0, (start + length) / 1000, wait, length,
                                                        gpu)),
    "2.x": version_2(),
    "current": table("TimeInMs,MsBetweenPresents,CPUStartTimeInMs,MsBetweenAppStart,MsCPUBusy,"
                     "MsGPUBusy,MsAnimationError",
                     lambda start, length, cpu, gpu, _: (start + cpu, 1, start, length, cpu, gpu,
                                                         -0.25)),
    "ticks": table("CPUStartQPC,FrameTime,CPUBusy,GPUBusy",
                   lambda start, length, cpu, gpu, _: (10**12 + start * 10000, length, cpu, gpu)),
    "dates": table("CPUStartDateTime,FrameTime,CPUBusy,GPUBusy",
                   lambda start, length, cpu, gpu, _: (f"2025-3-9 7:05:01.{start}000000", length,
                                                       cpu, gpu)),
    "spreadsheet": version_2().replace(",", ";").replace(".", ",").replace("orbit,", "orbit."),
}


class PresentMon(Case):
    def frames(self, result):
        rows = self.json("report", result, "--by", "frame")["rows"]
        return {row["frame"].split("@")[0]: (row["count"], row["time"] / 1e6) for row in rows}

    def test_a_report_by_function_points_to_the_frames(self):
        self.write("capture.csv", version_2())
        self.assertIn("report --by frame", self.refused("report", "capture.csv"))

    def verdicts(self, result):
        properties = self.json("info", result)["sources"][0]["properties"]
        return {key: value for key, value in properties.items() if key.startswith("verdict.")}

    def test_every_layout_gives_the_same_frames(self):
        for name, text in LAYOUTS.items():
            with self.subTest(name):
                result = self.imported(text)
                self.assertEqual(self.frames(result), {
                    "orbit.exe": (11, 182), "orbit.exe GPU-bound": (6, 120),
                    "orbit.exe CPU-bound": (3, 30), "orbit.exe paced": (2, 32)})
                self.assertIn("11 frames, 60.4 a second; verdict: GPU-bound (66% GPU-bound",
                              self.profpack("log", result).text)
                rows = self.json("timeline", result, "--series", "gpu-busy", "--bucket", "10ms")
                self.assertEqual([row["gpu-busy@0x1F3A0C4D200"] for row in rows["rows"]][11:13],
                                 [19.5, 4])

    def test_each_swap_chain_has_its_verdict(self):
        result = self.imported(
            version_2(frames=[CPU_BOUND] * 4, who="a.exe,1,0x10")
            + version_2(frames=[PACED] * 4, who="a.exe,1,0x0000000000000020").split("\n", 1)[1]
            + version_2(frames=[GPU_BOUND, CPU_BOUND, PACED], who="b.exe,2,0x30").split("\n", 1)[1])
        self.assertEqual(self.verdicts(result), {
            "verdict.a.exe@0x10": "CPU-bound", "verdict.a.exe@0x0000000000000020": "paced",
            "verdict.b.exe@0x30": "mixed"})
        self.assertIn("a.exe@0x10: CPU-bound",
                      self.profpack("report", result, "--by", "frame").text)

    def test_no_verdict_without_gpu_times(self):
        result = self.imported(table("TimeInSeconds,MsBetweenPresents,MsInPresentAPI",
                                     lambda start, ms, *_: ((start + ms) / 1000, ms, 0)))
        self.assertEqual(self.frames(result), {"orbit.exe": (11, 182)})
        self.assertEqual(list(self.verdicts(result).values()), ["unknown"])

    def test_rows_without_a_length_are_no_frames(self):
        text = version_2() + "orbit.exe,7310,0x1F3A0C4D200,Composed: Flip,NA,NA,NA,NA,NA,8.3000\n"
        self.assertEqual(self.frames(self.imported(text))["orbit.exe"], (11, 182))

    def test_bad_files(self):
        wrong_unit = LAYOUTS["current"].replace("CPUStartTimeInMs", "CPUStartTimeInSeconds")
        self.assertIn("do not fit the frames' lengths", self.profpack(
            "import", self.write("a.csv", wrong_unit), "-o", "a.profpack").messages)
        for text, cause in ((version_2().replace("FrameTime", "Other"), "need CPUStartTime"),
                            (version_2() + "Total,,,,6490,182,,,,\n", "is no frame"),
                            (version_2().replace(",16,", ",-16,"), "line 11, column 6")):
            self.assertIn(cause, self.refused("import", self.write("b.csv", text), "-o", "b"))
