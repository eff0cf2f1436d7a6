# SPDX-License-Identifier: LGPL-2.1-or-later
"""The same, before a rotating disk."""

from .estimates import run

__all__ = ["run"]
