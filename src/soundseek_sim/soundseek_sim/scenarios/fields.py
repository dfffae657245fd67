"""Read the keys of a file that somebody typed, so that each slip is named and none is passed over."""

import difflib
import json
import math
import reprlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import yaml

from soundseek.errors import InputError
from soundseek.support.files import within_limit

MAX_MB = 1
_REQUIRED: Any = object()


def _unique(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Both readers would let the second of two equal keys hide the first."""
    pairs = list(pairs)
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"the key {twice[0]} is given twice")
    return dict(pairs)


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        _unique((key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return node


def read_document(path: Path) -> Any:
    data = within_limit(path, MAX_MB).read_bytes()
    try:
        if path.suffix.lower() == ".json":
            return json.loads(data, object_pairs_hook=_unique)
        return yaml.load(data, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise InputError(path, f"cannot read it as YAML or JSON in UTF-8: {cause}") from error


class Fields:
    """One mapping of a file. `where` says which, as in "sources, number 2"."""

    def __init__(self, file: object, where: str, values: Any, keys: Collection[str]) -> None:
        self._file, self._where = str(file), where
        if not isinstance(values, dict):
            self.fail(f"expected keys such as {', '.join(list(keys)[:3])}, not {reprlib.repr(values)}")
        for key, value in values.items():
            if key not in keys:
                near = difflib.get_close_matches(str(key).lower(), keys, 1, 0.5)
                hint = f"Did you mean {near[0]}?" if near else f"The keys are {', '.join(keys)}"
                if value is None and str(key)[:1].isdigit():
                    hint = "Is there a decimal comma?"
                self.fail(f"there is no key {reprlib.repr(key)}. {hint}")
            if value is None:
                self.fail(f"{key} has no value")
        self._values = values

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def fail(self, cause: str) -> NoReturn:
        raise InputError(self._file, f"{self._where}: {cause}" if self._where else cause)

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Say that this entry led to an error in another file, or in a place that it names."""
        try:
            yield
        except InputError as error:
            if error.args[0] == self._file:
                raise
            self.fail(str(error))

    def get(self, key: str, default: Any = _REQUIRED) -> Any:
        if key not in self._values and default is _REQUIRED:
            self.fail(f"it needs the key {key}")
        return self._values.get(key, default)

    def number(self, key: str, low: float, high: float, default: Any = _REQUIRED) -> float:
        return self._number(key, self.get(key, default), low, high)

    def numbers(self, key: str, count: int, low: float, high: float) -> tuple[float, ...]:
        return self._numbers(key, self.get(key), count, low, high)

    def pairs(self, key: str, low: float, high: float, most: int) -> list[tuple[float, ...]]:
        """A list of [a, b], or one such pair alone."""
        rows = self.items(key, most)
        rows = [rows] if rows and not isinstance(rows[0], list) else rows
        if not rows:
            self.fail(f"{key} is empty")
        return [self._numbers(f"each of {key}", row, 2, low, high) for row in rows]

    def flag(self, key: str, default: bool = False) -> bool:
        if not isinstance(value := self.get(key, default), bool):
            self.fail(f"{key} must be true or false, not {reprlib.repr(value)}")
        return value

    def text(self, key: str, default: Any = _REQUIRED) -> str:
        if not isinstance(value := self.get(key, default), str) or not value.strip():
            self.fail(f"{key} must be text, not {reprlib.repr(value)}")
        return value.strip()

    def words(self, key: str) -> tuple[str, ...]:
        """A list of words, or one alone."""
        words = self.get(key, [])
        words = words if isinstance(words, list) else [words]
        if not all(isinstance(word, str) and word for word in words):
            self.fail(f"{key} must be a label or a list of labels, not {reprlib.repr(words)}")
        return tuple(words)

    def items(self, key: str, most: int, default: Any = _REQUIRED) -> list[Any]:
        if not isinstance(values := self.get(key, default), list):
            self.fail(f"{key} must be a list, not {reprlib.repr(values)}")
        if len(values) > most:
            self.fail(f"{key} has {len(values):,} entries, and the limit is {most:,}")
        return values

    def section(self, key: str, keys: Collection[str]) -> "Fields":
        return Fields(self._file, f"{self._where}, {key}".lstrip(", "), self.get(key, {}), keys)

    def sections(
        self, key: str, keys: Collection[str], most: int, default: Any = _REQUIRED
    ) -> list["Fields"]:
        entries = enumerate(self.items(key, most, default), 1)
        return [Fields(self._file, f"{key}, number {number}", entry, keys) for number, entry in entries]

    def _numbers(self, name: str, values: Any, count: int, low: float, high: float) -> tuple[float, ...]:
        if not isinstance(values, list) or len(values) != count:
            self.fail(f"{name} must be a list of {count} numbers, not {reprlib.repr(values)}")
        return tuple(self._number(name, value, low, high) for value in values)

    def _number(self, name: str, value: Any, low: float, high: float) -> float:
        try:
            number = math.nan if isinstance(value, bool) else float(value)  # YAML reads 1e3 as text
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not low <= number <= high:
            self.fail(f"{name} must be a number from {low:.10g} to {high:.10g}, not {reprlib.repr(value)}")
        return number
