/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "device/ram.h"

#include <stdlib.h>
#include <string.h>

#include "core/files.h"

static bool find_bytes(const char *meminfo, const char *key, uint64_t *bytes)
{
	const char *line = strstr(meminfo, key);

	if (line)
		*bytes = strtoull(line + strlen(key), NULL, 10) * LVWC_KIB;
	return line != NULL;
}

int lvwc_probe_memory(struct lvwc_ctx *ctx, struct lvwc_memory *out)
{
	char meminfo[512];

	if (lvwc_read_text("/proc/meminfo", meminfo, sizeof(meminfo)) < 0 ||
	    !find_bytes(meminfo, "MemTotal:", &out->total_bytes) ||
	    !find_bytes(meminfo, "MemAvailable:", &out->available_bytes))
		return lvwc_fail(ctx, -EIO, "cannot read /proc/meminfo: is /proc mounted?");
	return 0;
}
