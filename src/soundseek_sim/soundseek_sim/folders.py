"""Folders that a long job fills piece by piece, so that it can resume."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from soundseek.errors import InputError
from soundseek.support.files import replacing

MANIFEST = "manifest.json"


def claim_folder(folder: Path, identity: Mapping[str, Any]) -> None:
    """Start a job in an empty folder, or check that the one there has the same identity."""
    identity = json.loads(json.dumps(identity))
    if (folder / MANIFEST).exists():
        found = read_manifest(folder, identity["format"], identity["version"])
        if changed := [key for key in identity if found.get(key) != identity[key]]:
            raise InputError(folder, f"it was made with another {', '.join(changed)}. Give a new folder")
    elif folder.exists() and any(folder.glob("[!.]*")):
        raise InputError(folder, "it holds other files. Give a new or empty folder")
    else:
        write_manifest(folder, {key: value for key, value in identity.items() if value is not None})


def read_manifest(folder: Path, kind: str, version: int) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        found = manifest["format"], manifest["version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(folder, f"not a {kind}: it has no readable {MANIFEST}") from error
    if found != (kind, version):
        raise InputError(
            folder, f"it is a {found[0]} of version {found[1]}, not a {kind} of version {version}"
        )
    return manifest


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> None:
    with replacing(folder / MANIFEST) as partial:
        partial.write_text(json.dumps(manifest, indent=1) + "\n")


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], compress: bool = False) -> None:
    """An .npz file. numpy's own writer has no quick compression, and stamps the time into the bytes."""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            buffer = io.BytesIO()
            np.save(buffer, array)
            archive.writestr(
                entry, buffer.getbuffer(), zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, 1
            )


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            path, f"missing or damaged ({error}). Delete it, and rerun the command that made it"
        ) from error
