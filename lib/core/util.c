/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/util.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

void lvwc_free_release(void *pointer_address)
{
	free(*(void **)pointer_address);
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

struct lvwc_words lvwc_words(const char *format, ...)
{
	struct lvwc_words words;
	va_list args;

	va_start(args, format);
	(void)vsnprintf(words.text, sizeof(words.text), format, args);
	va_end(args);
	return words;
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

bool lvwc_next_number(char **rest, uint64_t *value)
{
	return *rest && lvwc_parse_u64(strsep(rest, " "), value);
}

bool lvwc_parse_device(const char *text, dev_t *device)
{
	char *end;
	unsigned long major_number = strtoul(text, &end, 10);
	uint64_t minor_number;

	if (*text < '0' || *text > '9' || *end != ':' || !lvwc_parse_u64(end + 1, &minor_number) ||
	    (major_number | minor_number) > UINT32_MAX)
		return false;
	*device = makedev(major_number, minor_number);
	return true;
}
