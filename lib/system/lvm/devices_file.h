/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LVM's devices file, which keeps the line of a PV after pvremove. */
#pragma once

#include "core/context.h"
#include "core/files.h"

/* Where it would be, whether or not it is in use. It is "" if none is looked for. */
struct lvwc_path lvwc_devices_file_path(struct lvwc_ctx *ctx);
/* Whether the file has a line for the device. lvm renews the paths there whenever it runs. */
bool lvwc_devices_file_lists(struct lvwc_ctx *ctx, const char *path);
