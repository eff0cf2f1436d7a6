# SPDX-License-Identifier: LGPL-2.1-or-later
"""Released commands give the released answers, on image files that the release wrote."""

import json

from installed import run
from released_images import ANSWERS, ARCHIVE, DIRTY, play, read_lvs, read_origin


def without_additions(ours, released):
    """A later version may add keys to any JSON object."""
    if isinstance(ours, dict) and isinstance(released, dict):
        return {key: without_additions(ours[key], released[key]) for key in ours if key in released}
    if isinstance(ours, list) and isinstance(released, list) and len(ours) == len(released):
        return list(map(without_additions, ours, released))
    return ours


def test_the_released_script(lvwc, tmp_path):
    run(["tar", "-xf", ARCHIVE, "-C", tmp_path])
    lvs = read_lvs(tmp_path)
    assert "writecache_setting_key" in lvs["data"]["segment1"]
    assert lvs["spare"]["tags"][0].startswith("lvwc_new=")
    assert not any(read_origin(tmp_path, offset).strip(b"\0") for offset in DIRTY)

    answers, released = play(lvwc, tmp_path), json.loads(ANSWERS.read_text())
    assert answers.pop("metadata at the end") == released.pop("metadata at the end")
    assert without_additions(answers, released) == released
    assert {offset: read_origin(tmp_path, offset) for offset in DIRTY} == DIRTY
