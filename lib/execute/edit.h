/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each commit does to the metadata tree. A dry run makes the same edits, and never commits. */
#pragma once

#include "plan/snapshot.h"
#include "plan/step.h"

int lvwc_edit_metadata(const struct lvwc_snapshot *snapshot, const struct lvwc_step *step);
