/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One device-mapper call, for the files of this folder. */
#ifndef LVWC_ACTIVATE_TASK_H
#define LVWC_ACTIVATE_TASK_H

#include <libdevmapper.h>

#include "activate/dm.h"

/* NULL on failure, which lvwc_task_run() then reports. `device` may be NULL. */
struct dm_task *lvwc_task_new(int type, const struct lvwc_dm_device *device);
void lvwc_task_release(struct dm_task **task);
/* The message reads "cannot VERB NAME: cause". -ENXIO means that the device is gone. */
int lvwc_task_run(struct lvwc_ctx *ctx, struct dm_task *task, const char *verb, const char *name);

#endif
