/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/lvm/devices_file.h"

#include <stdio.h>
#include <string.h>

#include "system/lvm/config.h"

struct lvwc_path lvwc_devices_file_path(struct lvwc_ctx *ctx)
{
	const char *name = ctx->options[LVWC_OPTION_DEVICESFILE];

	if (!name)
		name = lvwc_config_string(ctx, "devices/devicesfile", "system.devices");
	if (!name[0] || ctx->options[LVWC_OPTION_DEVICES])
		return (struct lvwc_path){ "" };
	return lvwc_path("%s/devices/%s", lvwc_config_system_dir(), name);
}

bool lvwc_devices_file_lists(struct lvwc_ctx *ctx, const char *path)
{
	LVWC_AUTO(lvwc_free_release) char *line = NULL;
	const struct lvwc_path field = lvwc_path(" DEVNAME=%s ", path);
	bool is_listed = false;
	size_t size = 0;
	FILE *file = fopen(lvwc_devices_file_path(ctx).text, "re");

	if (!file)
		return false;
	while (!is_listed && getline(&line, &size, file) > 0)
		is_listed = strstr(line, field.text);
	fclose(file);
	return is_listed;
}
