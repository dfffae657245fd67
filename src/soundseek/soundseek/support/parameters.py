"""Settings: the fields of one dataclass, each annotated with an `About`, and ROS's files of their values."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import yaml

from soundseek.errors import InputError
from soundseek.support.files import within_limit

Settings = TypeVar("Settings")
Config = dict[str, dict[str, Any]]

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class About:
    """What a parameter means, and the values that it, or each of its items, may take."""

    description: str
    within: tuple[float, float] | None = None
    choices: Sequence[str] = ()
    length: int | None = None

    def allowed(self, kind: Any) -> str:
        if get_origin(kind) in (list, Sequence):
            return (
                f"a list{f' of {self.length}' if self.length else ''}, each {self.allowed(get_args(kind)[0])}"
            )
        if self.choices:
            return f"one of {', '.join(choice or 'empty' for choice in self.choices)}"
        return _KINDS[kind] + (" from {:.10g} to {:.10g}".format(*self.within) if self.within else "")

    def convert(self, kind: Any, value: Any) -> Any:
        """`value` as a `kind`. Raises ValueError if it is not allowed."""
        if get_origin(kind) in (list, Sequence):
            items = [] if value is None else value  # ROS gives an empty list no type
            if (
                isinstance(items, str)
                or not isinstance(items, Sequence)
                or self.length not in (None, len(items))
            ):
                raise ValueError
            return [self.convert(get_args(kind)[0], item) for item in items]
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind or (self.choices and value not in self.choices):
            raise ValueError
        if self.within and not self.within[0] <= value <= self.within[1]:
            raise ValueError
        return value


def fields_of(kind: type) -> dict[str, tuple[Any, About]]:
    return {name: get_args(hint) for name, hint in get_type_hints(kind, include_extras=True).items()}


def validate(kind: type[Settings], node_name: str, given: Mapping[str, Any]) -> Settings:
    fields = fields_of(kind)
    values = dict(given)
    for name, value in values.items():
        if name not in fields:
            near = difflib.get_close_matches(name, fields, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"It has {', '.join(fields) or 'none'}"
            raise InputError(name, f"the {node_name} node has no such parameter. {hint}")
        field_kind, about = fields[name]
        try:
            values[name] = about.convert(field_kind, value)
        except ValueError:
            raise InputError(name, f"must be {about.allowed(field_kind)}, not {value!r}") from None
    return kind(**values)


def read_sections(file: Path) -> Config:
    """Each node's parameters, whatever its namespace."""
    try:
        sections = yaml.safe_load(within_limit(file, 1).read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(file, f"cannot read this parameter file: {error}") from error
    if not isinstance(sections, dict):
        raise InputError(file, "expected sections such as /soundseek/bridge")
    config: Config = {}
    for name, section in sections.items():
        match section:
            case {"ros__parameters": dict(values), **rest} if not rest:
                config.setdefault(str(name).rpartition("/")[2], {}).update(values)
            case _:
                raise InputError(file, f"{name} must hold one key, ros__parameters, and values under it")
    return config
