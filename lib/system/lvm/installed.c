/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/lvm/installed.h"

#include <libdevmapper.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/child.h"

/* This takes none of the context's options, so it also works beside image files. */
int lvwc_stock_ask_version(struct lvwc_ctx *ctx)
{
	struct lvwc_child lvm;
	int rc = lvwc_child_run(ctx, LVWC_LVM_PATH, (const char *[]){ "lvm", "version", NULL },
				&lvm);
	const char *line = rc == 0 ? strstr(lvm.output, "LVM version:") : NULL;

	/* Its exit code does not count: without device-mapper, it fails after this line. */
	if (line)
		(void)sscanf(line, "LVM version: %15[0-9.]", ctx->lvm_version.text);
	free(lvm.output);
	free(lvm.errors);
	return rc == -ENOMEM ? rc : lvwc_check_interrupt(ctx);
}

/* Without an answer the generic pair is used, which every lvm loads. */
bool lvwc_stock_has_newer_keys(const struct lvwc_ctx *ctx)
{
	return strverscmp(ctx->lvm_version.text, "2.03.18") >= 0;
}

bool lvwc_devmapper_is_at_least(const char *version)
{
	char installed[64] = "";

	return dm_get_library_version(installed, sizeof(installed)) &&
	       strverscmp(installed, version) >= 0;
}
