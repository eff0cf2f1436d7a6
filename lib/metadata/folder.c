/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "metadata/folder.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "core/util.h"

void lvwc_make_folder(const char *path)
{
	char parent[PATH_MAX];
	const char *slash = strrchr(path, '/');

	if (mkdir(path, 0700) == 0 || errno != ENOENT || !slash)
		return;
	lvwc_format(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
	lvwc_make_folder(parent);
	mkdir(path, 0700);
}
