"""The policies, by name."""

import pkgutil
import runpy
from functools import cache

from soundseek.errors import InputError
from soundseek.policies.base import Policy

DEFAULT_POLICY = "soundseek"
POLICIES = {
    "soundseek": "soundseek.policies.fusion:FusionPolicy",
    "afp": "soundseek.policies.afp:AfpPolicy",
    "afp-strict": "soundseek.policies.afp:StrictAfpPolicy",
    "spin": "soundseek.policies.spin:SpinPolicy",
}
_names_in = cache(runpy.run_path)


def make_policy(name: str = DEFAULT_POLICY, toward_rad: float | None = None) -> Policy:
    """A new policy for one seek. `name` is one of POLICIES, or a class of your own as `file.py:Class`."""
    if name not in POLICIES and ":" not in name:
        raise InputError(
            name, f"no such policy. Choose {', '.join(POLICIES)}, or give file.py:Class or module:Class"
        )
    try:
        file, _, attribute = name.rpartition(":")
        kind = (
            _names_in(file)[attribute]
            if file.endswith(".py")
            else pkgutil.resolve_name(POLICIES.get(name, name))
        )
    except (ImportError, AttributeError, KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(name, f"cannot load this policy: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, Policy)):
        raise InputError(name, "not a subclass of soundseek.policies.Policy")
    return kind(toward_rad)
