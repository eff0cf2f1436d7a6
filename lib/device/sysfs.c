/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "device/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/files.h"

int lvwc_sysfs_text(dev_t device, const char *attribute, char *buffer, size_t size)
{
	char folder[64];
	char path[PATH_MAX];
	int rc;

	lvwc_format(folder, sizeof(folder), "/sys/dev/block/%u:%u", major(device), minor(device));
	lvwc_format(path, sizeof(path), "%s/%s", folder, attribute);
	rc = lvwc_read_text(path, buffer, size);
	if (rc != -ENOENT)
		return rc;
	lvwc_format(path, sizeof(path), "%s/partition", folder);
	if (access(path, F_OK) < 0)
		return rc;
	lvwc_format(path, sizeof(path), "%s/../%s", folder, attribute);
	return lvwc_read_text(path, buffer, size);
}

int lvwc_sysfs_u64(dev_t device, const char *attribute, uint64_t *value)
{
	char text[32];

	LVWC_TRY(lvwc_sysfs_text(device, attribute, text, sizeof(text)));
	return lvwc_parse_u64(text, value) ? 0 : -EBADMSG;
}

int lvwc_sysfs_io_counters(dev_t device, struct lvwc_io_counters *counters)
{
	uint64_t merges;
	uint64_t *const columns[] = {
		&counters->reads,         &merges,
		&counters->read_sectors,  &counters->read_ms,
		&counters->writes,        &merges,
		&counters->write_sectors, &counters->write_ms,
		&counters->in_flight,     &counters->busy_ms,
	};
	char text[512];
	char *rest = NULL;
	int rc = lvwc_sysfs_text(device, "stat", text, sizeof(text));

	for (size_t i = 0; rc == 0 && i < LVWC_COUNT(columns); i++) {
		const char *word = strtok_r(i == 0 ? text : NULL, " ", &rest);

		if (!word || !lvwc_parse_u64(word, columns[i]))
			rc = -EBADMSG;
	}
	return rc;
}

bool lvwc_device_is_dax(dev_t device)
{
	uint64_t dax;

	return lvwc_sysfs_u64(device, "queue/dax", &dax) == 0 && dax != 0;
}
