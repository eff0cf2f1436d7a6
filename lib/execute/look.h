/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Taking a snapshot: lock the VG, read the metadata and the kernel, and verify that they agree. */
#pragma once

#include "execute/job.h"

int lvwc_look(struct lvwc_job *job);
/* Unlocks, and frees the snapshot but for the facts that outlast it. A stale scan goes too. */
void lvwc_forget_snapshot(struct lvwc_job *job);
/* The condition under which a run flag says that a device is temporary. */
const char *lvwc_permission_name(bool read_only);
