/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/sysfs.h"

#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct lvwc_path lvwc_sysfs_folder(dev_t device)
{
	return lvwc_path("/sys/dev/block/%u:%u", major(device), minor(device));
}

struct lvwc_path lvwc_sysfs_path(dev_t device, const char *attribute)
{
	return lvwc_path("%s/%s", lvwc_sysfs_folder(device).text, attribute);
}

struct lvwc_path lvwc_sysfs_target(dev_t device)
{
	struct lvwc_path path;
	ssize_t length = readlink(lvwc_sysfs_folder(device).text, path.text, sizeof(path.text) - 1);

	path.text[LVWC_MAX(length, 0)] = '\0';
	return path;
}

int lvwc_sysfs_text(dev_t device, const char *attribute, char *buffer, size_t size)
{
	int rc = lvwc_read_text(lvwc_sysfs_path(device, attribute).text, buffer, size);

	if (rc != -ENOENT || access(lvwc_sysfs_path(device, "partition").text, F_OK) < 0)
		return rc;
	return lvwc_read_text(lvwc_path("%s/../%s", lvwc_sysfs_folder(device).text, attribute).text,
			      buffer, size);
}

int lvwc_sysfs_u64(dev_t device, const char *attribute, uint64_t *value)
{
	char text[32];

	LVWC_TRY(lvwc_sysfs_text(device, attribute, text, sizeof(text)));
	return lvwc_parse_u64(text, value) ? 0 : -EBADMSG;
}

struct lvwc_attribute lvwc_sysfs_string(dev_t device, const char *attribute)
{
	struct lvwc_attribute value;

	(void)lvwc_sysfs_text(device, attribute, value.text, sizeof(value.text));
	return value;
}

uint64_t lvwc_sysfs_number(dev_t device, const char *attribute)
{
	uint64_t value;

	return lvwc_sysfs_u64(device, attribute, &value) == 0 ? value : 0;
}

struct lvwc_attribute lvwc_attribute_in(const char *folder, const char *attribute)
{
	struct lvwc_attribute value = { "" };

	lvwc_read_text(lvwc_path("%s/%s", folder, attribute).text, value.text, sizeof(value.text));
	return value;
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

struct lvwc_io_counters lvwc_io_counters_of(dev_t device)
{
	struct lvwc_io_counters counters = { 0 };

	lvwc_sysfs_io_counters(device, &counters);
	return counters;
}

bool lvwc_device_is_dax(dev_t device)
{
	return lvwc_sysfs_number(device, "queue/dax") != 0;
}

/* The attribute belongs to the nearest bus device above the disk. */
bool lvwc_sysfs_numa_node(dev_t device, uint64_t *node)
{
	char attribute[64] = "device/";

	for (unsigned level = 0; level < 8; level++) {
		if (lvwc_sysfs_u64(device, lvwc_path("%snuma_node", attribute).text, node) == 0)
			return true;
		lvwc_append(attribute, sizeof(attribute), "../");
	}
	return false;
}
