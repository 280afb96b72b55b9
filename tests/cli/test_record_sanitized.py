"""Programs with GCC's sanitizers, whose runtimes come after the preloaded library."""
from support.sanitized import SanitizedCase


class Gcc(SanitizedCase):
    def test_address(self):
        self.check("gcc", "address")

    def test_thread(self):
        self.check("gcc", "thread")
