/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which host this is, as far as the owners of volume groups go. */
#pragma once

#include "core/context.h"

/* By global/system_id_source. May run lvm. */
int lvwc_host_system_id(struct lvwc_ctx *ctx, char id[LVWC_NAME_SIZE + 1]);
