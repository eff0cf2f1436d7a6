/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small things that every folder needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define LVWC_AUTO(release) __attribute__((cleanup(release)))
#define LVWC_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define LVWC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LVWC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LVWC_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Returns the result of an int call from the calling function, unless that is 0. */
#define LVWC_TRY(call)                                                                             \
	do {                                                                                       \
		int try_result = (call);                                                           \
		if (try_result != 0)                                                               \
			return try_result;                                                         \
	} while (0)

#define LVWC_SECTOR 512ULL
#define LVWC_KIB 1024ULL
#define LVWC_MIB (1024 * LVWC_KIB)

#define LVWC_NAME_SIZE 128 /* a VG, LV or device-mapper name, with its NUL */
#define LVWC_ID_SIZE 33    /* an LVM UUID without dashes, with its NUL */

/* Frees a pointer from malloc. Fits LVWC_AUTO. */
void lvwc_free_release(void *pointer_address);

/* Works like snprintf, but returns whether all of the text fitted. */
bool lvwc_format(char *buffer, size_t size, const char *format, ...) LVWC_PRINTF(3, 4);
/* Adds to the string in `buffer`, cutting at the end. */
void lvwc_append(char *buffer, size_t size, const char *format, ...) LVWC_PRINTF(3, 4);

/* Text returned by value, so that it can sit in an argument list. It is cut at the end. */
struct lvwc_words {
	char text[1024];
};

struct lvwc_words lvwc_words(const char *format, ...) LVWC_PRINTF(1, 2);
bool lvwc_starts_with(const char *text, const char *prefix);
bool lvwc_ends_with(const char *text, const char *suffix);
/* Parses all of `text` as a decimal number. A sign, a blank or an overflow makes it fail. */
bool lvwc_parse_u64(const char *text, uint64_t *value);
/* Does the same with the word up to the next blank, and moves `rest` past that. */
bool lvwc_next_number(char **rest, uint64_t *value);
/* Parses a device number such as "8:16". */
bool lvwc_parse_device(const char *text, dev_t *device);
