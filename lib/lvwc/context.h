/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The context: options, callbacks and the last error. Use each from one thread at a time. */
#ifndef LVWC_PUBLIC_CONTEXT_H
#define LVWC_PUBLIC_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define LVWC_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define LVWC_EXPORT __attribute__((visibility("default")))
#endif

struct lvwc_ctx;

enum lvwc_log_level {
	LVWC_LOG_WARNING,
	LVWC_LOG_NOTICE,
	LVWC_LOG_VERBOSE,
	LVWC_LOG_DEBUG,
};

/* Each means what the lvm(8) option of that name means, and is passed on when lvm is run. */
enum lvwc_option {
	LVWC_OPTION_CONFIG,         /* a later value is added to the earlier ones */
	LVWC_OPTION_DEVICES,        /* likewise; devices or image files, separated by commas */
	LVWC_OPTION_DEVICESFILE,    /* "" turns the devices file off */
	LVWC_OPTION_COMMANDPROFILE, /* a profile name */
	LVWC_OPTION_AUTOBACKUP,     /* "y" or "n" */
	LVWC_OPTION_NOHINTS,        /* a flag: the value is ignored */
	LVWC_OPTION_NOUDEVSYNC,     /* a flag */
	LVWC_OPTION_DRIVERLOADED,   /* "y", or "n" to keep away from device-mapper */
};

struct lvwc_progress {
	const char *volume;
	const char *activity; /* such as "writing back" */
	uint64_t total_bytes;
	uint64_t left_bytes;
	uint64_t bytes_per_second; /* 0 while unknown */
	int64_t seconds_left;      /* -1 while unknown */
	bool finished;             /* the last call of this activity, whatever its outcome */
};

/* What a yes agrees to. One question can be of several kinds, and later versions may add some. */
enum lvwc_question {
	LVWC_QUESTION_JOIN_VG = 1 << 0,      /* a device becomes a PV of the volume group */
	LVWC_QUESTION_PARTITION = 1 << 1,    /* a partition is cut from free room */
	LVWC_QUESTION_WHOLE_DEVICE = 1 << 2, /* the cache takes all the room of its devices */
	LVWC_QUESTION_ERASE = 1 << 3,        /* what a volume or a device holds is erased */
	LVWC_QUESTION_LOSE_WRITES = 1 << 4,  /* writes that only the cache has are given up */
	LVWC_QUESTION_MOVE = 1 << 5,         /* caches move to another device */
	LVWC_QUESTION_WRITE_BACK = 1 << 6,   /* a cache is written to the origin that was named */
	LVWC_QUESTION_SECTOR_SIZE = 1 << 7,  /* sectors grow to 4096 bytes; a no goes on without */
	LVWC_QUESTION_GIVE_UP_PV = 1 << 8,   /* a lost PV that has nothing on it leaves its VG */
};

/* No callback runs while a device is suspended: messages from that time arrive afterwards. */
typedef void (*lvwc_log_fn)(void *data, enum lvwc_log_level level, const char *message);
/* Returns 1 for yes, 0 for no, and a negative number when there is nobody to ask. */
typedef int (*lvwc_confirm_fn)(void *data, const char *question);
/* Called up to twenty times a second; the callee decides how often to draw. */
typedef void (*lvwc_progress_fn)(void *data, const struct lvwc_progress *progress);

LVWC_EXPORT const char *lvwc_version(void);

LVWC_EXPORT int lvwc_ctx_new(struct lvwc_ctx **out);
LVWC_EXPORT void lvwc_ctx_free(struct lvwc_ctx *ctx);
/* Why the last call failed. Valid until the next call with this context. */
LVWC_EXPORT const char *lvwc_ctx_error(const struct lvwc_ctx *ctx);

LVWC_EXPORT int lvwc_ctx_set_option(struct lvwc_ctx *ctx, enum lvwc_option option,
				    const char *value);
/* What LVM's archive is to name as the command behind a change. A long text is cut. */
LVWC_EXPORT void lvwc_ctx_set_command_line(struct lvwc_ctx *ctx, const char *text);
LVWC_EXPORT void lvwc_ctx_set_log(struct lvwc_ctx *ctx, lvwc_log_fn fn, void *data);
/* Without this callback, an operation that has a question fails with -ECANCELED. */
LVWC_EXPORT void lvwc_ctx_set_confirm(struct lvwc_ctx *ctx, lvwc_confirm_fn fn, void *data);
/* Within that callback, the question's kinds, as bits of enum lvwc_question. */
LVWC_EXPORT unsigned lvwc_ctx_question_kinds(const struct lvwc_ctx *ctx);
LVWC_EXPORT void lvwc_ctx_set_progress(struct lvwc_ctx *ctx, lvwc_progress_fn fn, void *data);

/* Makes this and later operations stop with -EINTR at a safe point. Async-signal-safe. */
LVWC_EXPORT void lvwc_ctx_interrupt(struct lvwc_ctx *ctx);
/* The list of PVs is read once and kept. Call this when devices have come or gone. */
LVWC_EXPORT void lvwc_ctx_rescan(struct lvwc_ctx *ctx);

/* The rest are helpers of the lvwc program, for front ends that want to read and write alike. */

/* "90", "1.5s", "250 ms", "5min", "2h": a bare number counts seconds. `what` names it in errors. */
LVWC_EXPORT int lvwc_parse_duration(struct lvwc_ctx *ctx, const char *what, const char *text,
				    uint64_t *milliseconds);
/* "512", "8g", "8 GiB", "1.5T": as in LVM, units are binary and a bare number counts MiB. */
LVWC_EXPORT int lvwc_parse_size(struct lvwc_ctx *ctx, const char *what, const char *text,
				uint64_t *bytes);

/* Short text for people, returned by value so that it can sit in an argument list. */
struct lvwc_text {
	char text[32];
};

LVWC_EXPORT struct lvwc_text lvwc_format_size(uint64_t bytes);            /* "1.5 GiB" */
LVWC_EXPORT struct lvwc_text lvwc_format_duration(uint64_t milliseconds); /* "2 min 5 s" */

/* The text as a JSON string, with its quotes. The caller frees it. NULL when memory runs out. */
LVWC_EXPORT char *lvwc_json_quote(const char *text);

/* The candidate closest to a misspelt word, or NULL when none is close. */
LVWC_EXPORT const char *lvwc_suggest(const char *word, const char *const *candidates, size_t count);

#endif
