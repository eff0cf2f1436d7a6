/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "system/device/mounts.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

bool lvwc_mounts_next(struct lvwc_mounts *loop)
{
	if (!loop->table) {
		loop->table = mnt_new_table();
		loop->place = mnt_new_iter(MNT_ITER_FORWARD);
		loop->error = loop->table && loop->place
				      ? mnt_table_parse_file(loop->table, loop->path)
				      : -ENOMEM;
	}
	return !loop->error && mnt_table_next_fs(loop->table, loop->place, &loop->line) == 0;
}

void lvwc_mounts_release(struct lvwc_mounts *loop)
{
	mnt_free_iter(loop->place);
	mnt_unref_table(loop->table);
}

dev_t lvwc_source_of_mount(const char *file)
{
	LVWC_AUTO(lvwc_free_release) char *path = realpath(file, NULL);
	struct libmnt_table *mounts = mnt_new_table_from_file(LVWC_MOUNTS);
	const char *source =
		mnt_fs_get_srcpath(mnt_table_find_mountpoint(mounts, path, MNT_ITER_BACKWARD));
	struct stat status;
	const bool is_device = source && stat(source, &status) == 0 && S_ISBLK(status.st_mode);

	mnt_unref_table(mounts);
	return is_device ? status.st_rdev : 0;
}
