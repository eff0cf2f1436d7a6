# SPDX-License-Identifier: LGPL-2.1-or-later
"""Benchmarks, in a guest or on real devices. See docs/performance.md."""
