/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small things that every folder needs. */
#ifndef LVWC_CORE_UTIL_H
#define LVWC_CORE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define LVWC_AUTO(release) __attribute__((cleanup(release)))
#define LVWC_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define LVWC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LVWC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LVWC_MAX(a, b) ((a) > (b) ? (a) : (b))

#define LVWC_SECTOR 512ULL
#define LVWC_KIB 1024ULL
#define LVWC_MIB (1024 * LVWC_KIB)

#define LVWC_NAME_SIZE 128 /* a VG, LV or device-mapper name, with its NUL */
#define LVWC_ID_SIZE 33    /* an LVM UUID without dashes, with its NUL */

/* For LVWC_AUTO: a pointer from malloc, and a descriptor that is negative when closed. */
void lvwc_free_release(void *pointer_address);
void lvwc_fd_release(int *fd);

/* snprintf that says whether all of it fitted. */
bool lvwc_format(char *buffer, size_t size, const char *format, ...) LVWC_PRINTF(3, 4);
/* Adds to the string in `buffer`, cutting at the end. */
void lvwc_append(char *buffer, size_t size, const char *format, ...) LVWC_PRINTF(3, 4);
bool lvwc_starts_with(const char *text, const char *prefix);
bool lvwc_ends_with(const char *text, const char *suffix);
/* All of `text` as a decimal number: no sign, blank or overflow. */
bool lvwc_parse_u64(const char *text, uint64_t *value);

/* The start of a small file, without the final newline. Negative errno; sets no message. */
int lvwc_read_text(const char *path, char *buffer, size_t size);
/* The same for a block device's sysfs attribute. A partition falls back on its disk's. */
int lvwc_sysfs_text(dev_t device, const char *attribute, char *buffer, size_t size);
int lvwc_sysfs_u64(dev_t device, const char *attribute, uint64_t *value);

/* A block device's I/O counters since it was created. */
struct lvwc_io_counters {
	uint64_t reads, read_sectors, read_ms;
	uint64_t writes, write_sectors, write_ms;
	uint64_t in_flight, busy_ms;
};

int lvwc_sysfs_io_counters(dev_t device, struct lvwc_io_counters *counters);

uint64_t lvwc_now_ms(void);                /* monotonic */
void lvwc_sleep_ms(uint64_t milliseconds); /* a signal ends it early */

#endif
