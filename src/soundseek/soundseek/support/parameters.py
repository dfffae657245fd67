"""Settings: the fields of one dataclass, each annotated with an `About`, and ROS's files of their values."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import yaml

from soundseek.errors import InputError
from soundseek.support.files import within_limit

Settings = TypeVar("Settings")
Config = dict[str, dict[str, Any]]
_Section = tuple[str, dict[str, Any]]  # a node's full name, which may hold wildcards, and its values

NAMESPACE = "soundseek"
ANY_NODE = "*"
_VALUES = "ros__parameters"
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


def read_sections(file: Path, namespace: str = NAMESPACE) -> Config:
    """The parameters of each node in `namespace`, and under ANY_NODE those whose section ends in a wildcard.

    Names match as in ROS, and a later section overrides an earlier one. But a file that is written for the
    default namespace alone, as the profiles are, serves any other too.
    """
    sections, namespace = _sections_in(file), f"/{namespace.strip('/')}".rstrip("/")
    if not any(values for _, values in sections):
        raise InputError(file, "it sets no parameter. Fill it in, or leave it out to take the defaults")
    if all(_reaches(name, f"/{NAMESPACE}") for name, _ in sections):
        namespace = f"/{NAMESPACE}"
    config: Config = {}
    for name, values in sections:
        space, _, node = name.rpartition("/")
        if _reaches(name, namespace):
            if node in ("*", "**"):
                node = ANY_NODE
                config = {other: _without(earlier, values) for other, earlier in config.items()}
            config.setdefault(node, {}).update(values)
        elif not space:
            raise InputError(file, f"{name} is outside the nodes' namespace. Write {namespace}{name}")
    if not config:
        names = ", ".join(name for name, _ in sections)
        raise InputError(
            file, f"none of its sections is for the namespace {namespace or '/'}. It has {names}"
        )
    return config


def values_for(config: Config, node: str, known: Collection[str]) -> dict[str, Any]:
    """A node's own parameters, over those for any node whose names are `known` to it."""
    shared = {name: value for name, value in config.get(ANY_NODE, {}).items() if name in known}
    return shared | config.get(node, {})


def _without(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def _reaches(section: str, namespace: str) -> bool:
    """Whether it names a node in this namespace. `*` stands for one name, and `**` for any number."""
    names = section.split("/")[1:]
    pattern = "".join({"*": "/[^/]+", "**": "(/[^/]+)*"}.get(name, re.escape(f"/{name}")) for name in names)
    return bool(re.fullmatch(pattern, f"{namespace}/{names[-1]}"))


def _sections_in(file: Path) -> list[_Section]:
    try:
        # As a tree, since loading it would keep only the last of two sections with one name.
        tree = yaml.compose(within_limit(file, 1).read_bytes(), yaml.SafeLoader)
        return list(_sections_under(file, "", tree)) if tree and tree.value else []
    except (OSError, RecursionError, ValueError, yaml.YAMLError) as error:
        raise InputError(file, f"cannot read this parameter file: {error}") from error


def _sections_under(file: Path, name: str, tree: yaml.Node) -> Iterator[_Section]:
    """A name may be spread over several levels, such as robot1, and bridge under that."""
    if not isinstance(tree, yaml.MappingNode):
        raise InputError(file, f"{name or 'it'} is not within a section such as /soundseek/bridge: {_VALUES}")
    reader = yaml.SafeLoader("")
    reader.flatten_mapping(tree)
    for key, branch in tree.value:
        if key.value != _VALUES or not name:
            yield from _sections_under(file, f"{name}/{str(key.value).strip('/')}", branch)
        elif isinstance(branch, yaml.MappingNode):
            values = reader.construct_mapping(branch, deep=True)
            yield name, {str(parameter): value for parameter, value in values.items()}
        else:
            raise InputError(file, f"{name} has no values under {_VALUES}")
