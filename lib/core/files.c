/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct lvwc_path lvwc_path(const char *format, ...)
{
	struct lvwc_path path;
	va_list args;

	va_start(args, format);
	if ((size_t)vsnprintf(path.text, sizeof(path.text), format, args) >= sizeof(path.text))
		path.text[0] = '\0';
	va_end(args);
	return path;
}

void lvwc_fd_release(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void lvwc_file_release(FILE **file)
{
	if (*file)
		fclose(*file);
}

bool lvwc_can_open_files(size_t count)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open("/", O_PATH | O_CLOEXEC);

	return fd >= 0 && (count <= 1 || lvwc_can_open_files(count - 1));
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
	const char *slash = strrchr(path, '/');

	if (mkdir(path, 0700) == 0 || errno != ENOENT || !slash)
		return;
	lvwc_make_folder(lvwc_path("%.*s", (int)(slash - path), path).text);
	mkdir(path, 0700);
}

glob_t lvwc_glob(const char *pattern)
{
	glob_t found = { 0 };

	(void)glob(pattern, GLOB_BRACE, NULL, &found);
	return found;
}

bool lvwc_has_match(const char *pattern)
{
	LVWC_AUTO(globfree) glob_t found = lvwc_glob(pattern);

	return found.gl_pathc > 0;
}
