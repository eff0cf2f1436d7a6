/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Refuses devices that are not where the metadata says, or in a shape that we do not know. */
#pragma once

#include "plan/snapshot.h"

int lvwc_verify_snapshot(const struct lvwc_snapshot *now);
