"""The base of tests that record a program which a sanitizer watches."""
import subprocess

from support.recording import RecordingCase, built

WAYS = (["-k", "sampling-mode=user"], ["-a", "locks-and-waits"],
        ["-a", "locks-and-waits", "-k", "sampling-mode=user"])


class SanitizedCase(RecordingCase):
    def check(self, compiler, sanitizer):
        """It finds the program's faults and no others, and the profile is right."""
        self.require(compiler)
        try:
            program = built(f"{compiler}-{sanitizer}", f"-fsanitize={sanitizer}",
                            source="checked.c", compiler=compiler)
        except subprocess.CalledProcessError as error:
            self.skipTest(f"{compiler} lacks that sanitizer: {error.stderr.decode()}")
        if self.execute(program, status=None).returncode:
            self.skipTest("that sanitizer does not run on this kernel")
        verdict = self.execute(program, "faulty", status=None).returncode
        self.assertNotEqual(verdict, 0)
        for options in WAYS:
            with self.subTest(options):
                self.record("faulty", options=options, program=program, status=verdict)
                messages = self.record(options=options, program=program).messages
                self.assertNotIn("Sanitizer", messages)
                if options == WAYS[0]:
                    self.assert_near(self.seconds()["churn"], 0.3)
