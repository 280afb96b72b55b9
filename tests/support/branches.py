"""Builds recordings with branch stacks."""
from support import perfdata as pd

USER_ONLY, ANY, ANY_CALL, CALL_STACK, SAVE_TYPE = 1, 1 << 3, 1 << 4, 1 << 11, 1 << 16
JUMP, CALL, INDIRECT_CALL, RETURN = 1, 4, 5, 6


class Program(pd.Program):
    """Its branches have flags. They are the last field of a sample."""

    def sample(self, *arguments, branches, mode=pd.USER, **options):
        super().sample(*arguments, mode=mode, **options)
        words = self.words(len(branches), *(word for entry in branches for word in entry))
        self.add(9, self.records.pop()[8:-8] + words, mode)


def program(name, branch_type, kind=4, **options):
    return Program(pd.Event(name, kind, 0, pd.USUAL | pd.BRANCH_STACK, branch_type=branch_type),
                   **options)


def branch(p, caller, callee, kind=0, cycles=0, offset=0):
    flags = kind << 20 | cycles << 4 if p.order == "<" else kind << 40 | cycles << 44
    return p.address(caller) + 4, p.address(callee) - 0x10 + offset, flags
