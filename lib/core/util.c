/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/util.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

void lvwc_free_release(void *pointer_address)
{
	free(*(void **)pointer_address);
}

void lvwc_fd_release(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

bool lvwc_format(char *buffer, size_t size, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(buffer, size, format, args);
	va_end(args);
	return length >= 0 && (size_t)length < size;
}

void lvwc_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list args;

	va_start(args, format);
	(void)vsnprintf(buffer + used, size - used, format, args);
	va_end(args);
}

bool lvwc_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool lvwc_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool lvwc_parse_u64(const char *text, uint64_t *value)
{
	char *end;

	if (*text < '0' || *text > '9')
		return false;
	errno = 0;
	*value = strtoull(text, &end, 10);
	return errno == 0 && *end == '\0';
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
	int rc = lvwc_sysfs_text(device, attribute, text, sizeof(text));

	if (rc < 0)
		return rc;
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

uint64_t lvwc_now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void lvwc_sleep_ms(uint64_t milliseconds)
{
	const struct timespec span = {
		.tv_sec = (time_t)(milliseconds / 1000),
		.tv_nsec = (long)(milliseconds % 1000) * 1000000,
	};

	nanosleep(&span, NULL);
}
