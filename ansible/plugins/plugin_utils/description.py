# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the values in storage_pools as the storage role reads them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

PREFIXES = "kmgtpe"
SIZE = re.compile(rf"(\d{{1,20}}(?:\.\d{{1,20}})?) *(?:b|([{PREFIXES}])(ib|i|b)?)?")
PERCENTAGE = re.compile(r"(\d{1,3}) *%")
OMITTED = "__omit_place_holder__"
"""What default(omit) leaves in a variable, before ansible-core 2.19."""
DEVICE_TAGS = {"UUID": "by-uuid", "PARTUUID": "by-partuuid", "LABEL": "by-label"}


class Problem(Exception):
    """A fault in the description. The text names the way out."""


@dataclass(frozen=True)
class Entry:
    """A pool or a volume. A key that is left out or empty takes the storage role's default."""

    given: Mapping[str, Any]
    defaults: Mapping[str, Any]
    label: str

    def get(self, key: str) -> Any:
        value = self.given.get(key)
        is_unset = value in (None, [], {}) or str(value).startswith(OMITTED)
        return self.defaults.get(key) if is_unset else value

    def as_existing(self) -> Entry:
        """For these keys, the storage role goes by what is there and not by its defaults."""
        kept = self.defaults.keys() - {"disks", "encryption", "size"}
        return Entry(self.given, {key: self.defaults[key] for key in kept}, self.label)

    def word(self, key: str) -> str:
        return str(self.get(key) or "").strip().lower()

    def flag(self, key: str) -> bool:
        try:
            return bool(boolean(self.get(key) or False))
        except TypeError:
            raise self.problem(f'{key} takes true or false, not "{self.get(key)}"') from None

    def names(self, key: str) -> list[str]:
        value = self.get(key) or []
        if isinstance(value, str):
            value = value.split(",")
        if not isinstance(value, Sequence):
            raise self.problem(f'{key} takes a list of devices, not "{value}"')
        return [str(name).strip() for name in value if str(name).strip()]

    @property
    def name(self) -> str:
        return str(self.given["name"])

    @property
    def present(self) -> bool:
        return self.given.get("state") != "absent"

    def problem(self, text: str) -> Problem:
        return Problem(f"{self.label}: {text}")


def entries(value: object, defaults: Mapping[str, Any], what: str, prefix: str = "") -> list[Entry]:
    if isinstance(value, str) or not isinstance(value, Sequence):
        raise Problem(f"{what} must be a list")
    if not all(isinstance(each, Mapping) and each.get("name") is not None for each in value):
        raise Problem(f"each of {what} must be a mapping with a name")
    return [Entry(each, defaults, f"{prefix}{each['name']}") for each in value]


def size_in_bytes(text: str) -> int | None:
    """8g and 8 GiB are binary, 8 GB is decimal, and a bare number counts bytes."""
    match = SIZE.fullmatch(text or "0")
    if not match:
        return None
    number, prefix, ending = match.groups()
    power = PREFIXES.index(prefix) + 1 if prefix else 0
    return int(Decimal(number) * (1000 if ending == "b" else 1024) ** power)


def percentage(text: str) -> int | None:
    match = PERCENTAGE.fullmatch(text)
    return int(match[1]) if match else None


def possible_paths(name: str) -> list[str]:
    """A device may go by its path, by its bare name, or as in fstab."""
    tag, _, value = name.partition("=")
    if tag in DEVICE_TAGS:
        return [f"/dev/disk/{DEVICE_TAGS[tag]}/" + value.strip("\"'")]
    if name.startswith("/"):
        return [name]
    return [f"{folder}/{name}" for folder in ("/dev", "/dev/mapper", "/dev/md")]
