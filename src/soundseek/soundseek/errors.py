"""The errors that a user can mend. Each message names the input and the cause."""

import sys

BAD_INPUT = 2  # the exit status of a command or a node that meets one


class SoundseekError(Exception):
    """The root of them all. The command line prints it and exits with 2."""


class InputError(SoundseekError):
    """A file or value that cannot be used."""

    def __init__(self, subject: object, cause: str) -> None:
        # Both go to the base class, so that the error survives the trip back from a worker process.
        super().__init__(str(subject), cause)

    def __str__(self) -> str:
        return ": ".join(self.args)


class RefusedFit(SoundseekError):
    """Why a calibration cannot be trusted."""


class ChannelError(SoundseekError):
    """Two channels that cannot come from two working ears."""


def complain(problem: object) -> None:
    """Tell the user on standard error, so that standard output holds only results."""
    print(f"soundseek: {problem}", file=sys.stderr)
