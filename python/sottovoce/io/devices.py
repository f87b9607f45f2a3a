"""Choosing sound devices by name. Windows lists each one under several host APIs."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

#: As sounddevice describes a device, or a host API.
Entry: TypeAlias = Mapping[str, Any]


def choose(
    devices: Sequence[Entry], apis: Sequence[Entry], source: str | None, sink: str | None
) -> tuple[Entry, Entry]:
    """An input and an output of one host API, the first of ``apis`` that has both.

    Each name is a number, words of a device's name and its API's, or None for the API's default.
    """
    names = {"input": source, "output": sink}
    found = {kind: _matches(devices, apis, name, kind) for kind, name in names.items()}
    for api in apis:
        inputs, outputs = ([d for d in f if d["index"] in api["devices"]] for f in found.values())
        if inputs and outputs:
            return _only(inputs, source), _only(outputs, sink)
    raise ValueError("The input and the output belong to different host APIs.")


def _matches(
    devices: Sequence[Entry], apis: Sequence[Entry], name: str | None, kind: str
) -> list[Entry]:
    def fits(device: Entry, api: Entry) -> bool:
        if name is None:
            return bool(device["index"] == api[f"default_{kind}_device"])
        if name.isdecimal():
            return bool(device["index"] == int(name))
        text = f"{device['name']}, {api['name']}".casefold()
        return all(word in text for word in name.casefold().split())

    listed = [(devices[index], api) for api in apis for index in api["devices"]]
    found = [d for d, api in listed if d[f"max_{kind}_channels"] > 0 and fits(d, api)]
    if not found:
        raise ValueError(f"There is no {kind} device" + (f" named {name!r}." if name else "."))
    return found


def _only(found: Sequence[Entry], name: str | None) -> Entry:
    found = [d for d in found if d["name"].casefold() == (name or "").casefold()] or found
    if len(found) > 1:
        choices = ", ".join(f"{d['index']} ({d['name']})" for d in found)
        raise ValueError(f"{name!r} could be any of {choices}.")
    return found[0]
