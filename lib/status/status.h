/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the running caches by asking device-mapper, and nothing else. */
#pragma once

#include "metadata/names.h"

/* The volume that a mapping belongs to: without the -real of snapshots or a pool's _tdata. */
bool lvwc_volume_of_mapping(const char *dm_name, struct lvwc_volume_name *out);
