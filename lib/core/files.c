/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void lvwc_fd_release(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

int lvwc_read_text(const char *path, char *buffer, size_t size)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, buffer, size - 1);

	if (length < 0) {
		buffer[0] = '\0';
		return -errno;
	}
	if (length > 0 && buffer[length - 1] == '\n')
		length--;
	buffer[length] = '\0';
	return 0;
}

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
