"""Programs with clang's sanitizers, whose runtimes come before the preloaded library."""
from support.sanitized import SanitizedCase


class Clang(SanitizedCase):
    def test_address(self):
        self.check("clang", "address")

    def test_thread(self):
        self.check("clang", "thread")

    def test_memory(self):
        self.check("clang", "memory")
