/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a lock in a process of its own, which lets go of it if we are stuck in the kernel. */
#pragma once

#include <sys/types.h>

#include "core/context.h"

struct lvwc_lease {
	pid_t holder; /* or 0 */
	int pipe;
};

/* That process inherits the lock, so the caller then closes its own. SIGPIPE must be blocked. */
int lvwc_lease_begin(struct lvwc_ctx *ctx, struct lvwc_lease *lease);
/* Gives false if it has run out. */
bool lvwc_lease_renew(const struct lvwc_lease *lease);
void lvwc_lease_end(struct lvwc_lease *lease);
