"""The exceptions that symshape raises. A call that raises leaves its environment as it was."""

from collections.abc import Mapping, Sequence


class Error(Exception):
    """The base of them all. `kind` is the name that the command and the C++ library use."""

    kind = "internal"


class InvalidArgumentError(Error, ValueError):
    """A call that real execution refuses, or a malformed argument."""

    kind = "invalid_argument"


class UnsupportedError(Error, NotImplementedError):
    """Valid, but not modelled."""

    kind = "unsupported"


class ParseError(Error, ValueError):
    """Text that is no expression or schema."""

    kind = "syntax"


class InvalidFileError(Error):
    """A file that is missing, cut, foreign, damaged, or of a newer version."""

    kind = "invalid_file"


class ContradictionError(Error):
    """Facts or bounds that no assignment meets."""

    kind = "contradiction"


class DataDependentError(Error):
    """A branch that unbacked symbols leave open. Giving one of `checks` to `check` settles it."""

    kind = "data_dependent"
    expression = ""
    true_at: Mapping[str, float] | None = None
    false_at: Mapping[str, float] | None = None
    checks: Sequence[str] = ()


class ConstraintViolationError(Error):
    """A guard that narrows what the user declared."""

    kind = "constraint_violation"


class NumberError(Error, ArithmeticError):
    """A division by zero, or a number that does not fit where it must."""

    kind = "arithmetic"


class LimitError(Error):
    """Input past a stated limit of size or nesting."""

    kind = "limit"


class MisuseError(Error):
    """The API was used against its contract, as by mixing two environments."""

    kind = "misuse"


class MismatchError(Error):
    """A rule or an answer disagrees with its reference."""

    kind = "mismatch"


class GraphBreakError(Error):
    """Tracing met something that it does not model."""

    kind = "graph_break"


_BY_KIND = {subclass.kind: subclass for subclass in Error.__subclasses__()}


def _make(kind: str, message: str) -> Error:
    return _BY_KIND.get(kind, Error)(message)
