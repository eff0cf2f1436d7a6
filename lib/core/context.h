/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of the context, and how a failure is recorded in it. */
#pragma once

#include <errno.h>
#include <lvwc.h>
#include <signal.h>

#include "core/util.h"

#define LVWC_OPTION_COUNT (LVWC_OPTION_DRIVERLOADED + 1)
#define LVWC_MESSAGE_SIZE 4096
#define LVWC_COMMAND_LINE_SIZE 768

/* Something that another folder reads once and keeps here, until an option changes. */
struct lvwc_kept {
	void *data;
	void (*release)(void *data);
};

struct lvwc_ctx {
	char error[LVWC_MESSAGE_SIZE];
	char *options[LVWC_OPTION_COUNT]; /* NULL when not given */
	char command_line[LVWC_COMMAND_LINE_SIZE];

	lvwc_log_fn log;
	void *log_data;
	lvwc_confirm_fn confirm;
	void *confirm_data;
	unsigned question_kinds;
	lvwc_progress_fn progress;
	void *progress_data;

	struct lvwc_kept config;
	struct lvwc_kept scan;
	struct lvwc_text lvm_version; /* of the installed lvm; "" until that is asked */

	volatile sig_atomic_t interrupted;
	bool in_trial;           /* The dry run comes before a real one, and needs no estimates. */
	uint64_t udev_silent_ms; /* when a wait for udev was last given up, or 0 */
	unsigned locks_held;     /* lvm must not be run while this is above 0 */

	/* While a device is suspended, messages wait here: a level byte, text, NUL. */
	bool holding_messages;
	size_t held_size;
	char held[2 * LVWC_MESSAGE_SIZE];
};

/* Messages start in lower case or with a name, and end without a full stop. */
void lvwc_set_error(struct lvwc_ctx *ctx, const char *format, ...) LVWC_PRINTF(2, 3);
/* Records the message and gives `code`. The old message may be one of the arguments. */
#define lvwc_fail(ctx, code, ...) (lvwc_set_error(ctx, __VA_ARGS__), (code))
#define lvwc_fail_memory(ctx) lvwc_fail(ctx, -ENOMEM, "out of memory")

/* Adds ": " and the text of errno, and gives -errno, but never -EINVAL: the input was fine. */
int lvwc_add_errno(struct lvwc_ctx *ctx);
#define lvwc_set_errno_error(ctx, ...) (lvwc_set_error(ctx, __VA_ARGS__), lvwc_add_errno(ctx))
static inline int lvwc_negative(int code)
{
	return code < 0 ? code : -EIO;
}
#define lvwc_fail_errno(ctx, ...) lvwc_negative(lvwc_set_errno_error(ctx, __VA_ARGS__))

/* Fails with -EINTR once lvwc_ctx_interrupt() has been called. */
int lvwc_check_interrupt(struct lvwc_ctx *ctx);

/* The option as lvm spells it, such as "--config", and whether a value follows it. */
const char *lvwc_option_flag(enum lvwc_option option);
bool lvwc_option_has_value(enum lvwc_option option);

/* Copies a caller's options struct, older or newer than ours, that starts with its size. */
int lvwc_copy_options(struct lvwc_ctx *ctx, void *ours, size_t our_size, const void *theirs);
