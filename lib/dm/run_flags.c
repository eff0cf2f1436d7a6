/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "dm/run_flags.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.h"
#include "format/segment/table_line.h"
#include "system/device/sysfs.h"

#define FLAG_SIZE (32 + LVWC_TABLE_LINE_SIZE) /* a stamp and a condition */

static struct lvwc_path flag_path(enum lvwc_run_flag flag, const char *uuid)
{
	static const char *const names[] = { [LVWC_RUN_FLAG_DRAINING] = "draining",
					     [LVWC_RUN_FLAG_TEMPORARY] = "temporary",
					     [LVWC_RUN_FLAG_PASSES] = "count" };

	return lvwc_path(LVWC_RUN_DIR "/%s-%s", names[flag], uuid);
}

/* Tells a device from a later one with the same UUID. Empty before Linux 5.15. */
static struct lvwc_attribute stamp_of(const struct lvwc_dm_device *device)
{
	return device->exists ? lvwc_sysfs_string(device->number, "diskseq")
			      : (struct lvwc_attribute){ "" };
}

int lvwc_run_flag_set(struct lvwc_ctx *ctx, enum lvwc_run_flag flag,
		      const struct lvwc_dm_device *device, const char *condition)
{
	const struct lvwc_path path = flag_path(flag, device->uuid);
	LVWC_AUTO(lvwc_fd_release) int fd = -1;

	if (mkdir(LVWC_RUN_DIR, 0755) == 0 || errno == EEXIST)
		fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (fd < 0 || dprintf(fd, "%s\n%s", stamp_of(device).text, condition) < 0)
		return lvwc_fail_errno(ctx, "cannot write %s", path.text);
	return 0;
}

/* Gives the flag's condition, within `text`, or NULL unless the flag is of this very device. */
static const char *read_flag(enum lvwc_run_flag flag, const struct lvwc_dm_device *device,
			     char text[FLAG_SIZE])
{
	if (!device->exists ||
	    lvwc_read_text(flag_path(flag, device->uuid).text, text, FLAG_SIZE) < 0)
		return NULL;
	return strcmp(strsep(&text, "\n"), stamp_of(device).text) == 0 ? text : NULL;
}

bool lvwc_run_flag_holds(enum lvwc_run_flag flag, const struct lvwc_dm_device *device,
			 const char *condition)
{
	char text[FLAG_SIZE];
	const char *stored = read_flag(flag, device, text);

	return stored && strcmp(stored, condition) == 0;
}

uint64_t lvwc_run_flag_number(enum lvwc_run_flag flag, const struct lvwc_dm_device *device)
{
	char text[FLAG_SIZE];
	const char *stored = read_flag(flag, device, text);
	uint64_t number;

	return stored && lvwc_parse_u64(stored, &number) ? number : 0;
}

void lvwc_run_flag_clear(enum lvwc_run_flag flag, const char *uuid)
{
	unlink(flag_path(flag, uuid).text);
}
