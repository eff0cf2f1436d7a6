/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"

#define PROGRESS_INTERVAL_MS 50

static void hold(struct lvwc_ctx *ctx, enum lvwc_log_level level, const char *message)
{
	size_t size = strlen(message) + 1;

	if (ctx->held_size + 1 + size > sizeof(ctx->held))
		return;
	ctx->held[ctx->held_size] = (char)level;
	memcpy(ctx->held + ctx->held_size + 1, message, size);
	ctx->held_size += 1 + size;
}

void lvwc_log(struct lvwc_ctx *ctx, enum lvwc_log_level level, const char *format, ...)
{
	char message[LVWC_MESSAGE_SIZE];
	va_list args;

	if (!ctx->log)
		return;
	va_start(args, format);
	(void)vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (ctx->holding_messages)
		hold(ctx, level, message);
	else
		ctx->log(ctx->log_data, level, message);
}

void lvwc_hold_messages(struct lvwc_ctx *ctx)
{
	ctx->holding_messages = true;
}

void lvwc_release_messages(struct lvwc_ctx *ctx)
{
	ctx->holding_messages = false;
	for (size_t at = 0; at < ctx->held_size; at += 2 + strlen(ctx->held + at + 1))
		ctx->log(ctx->log_data, (enum lvwc_log_level)ctx->held[at], ctx->held + at + 1);
	ctx->held_size = 0;
}

int lvwc_confirm(struct lvwc_ctx *ctx, unsigned kinds, const char *question)
{
	int answer;

	ctx->question_kinds = kinds;
	answer = ctx->confirm ? ctx->confirm(ctx->confirm_data, question) : -1;
	ctx->question_kinds = 0;
	if (answer > 0)
		return 0;
	if (answer == 0)
		return lvwc_fail(ctx, -ECANCELED, "declined");
	return lvwc_fail(ctx, -ECANCELED, "%.1900s There is no terminal to ask on: add -y to agree",
			 question);
}

void lvwc_report_progress(struct lvwc_ctx *ctx, struct lvwc_progress *progress)
{
	uint64_t rate = progress->bytes_per_second;

	progress->seconds_left = rate ? (int64_t)((progress->left_bytes + rate - 1) / rate) : -1;
	if (ctx->progress && !ctx->holding_messages)
		ctx->progress(ctx->progress_data, progress);
}

void lvwc_report_work(struct lvwc_ctx *ctx, struct lvwc_work *work, bool finished)
{
	struct lvwc_progress *progress = &work->progress;
	const uint64_t now = lvwc_now_ms();

	if (!work->started_ms)
		work->started_ms = now;
	if (!finished && now - work->reported_ms < PROGRESS_INTERVAL_MS)
		return;
	work->reported_ms = now;
	progress->finished = finished;
	if (now - work->started_ms >= PROGRESS_INTERVAL_MS)
		progress->bytes_per_second = (progress->total_bytes - progress->left_bytes) * 1000 /
					     (now - work->started_ms);
	lvwc_report_progress(ctx, progress);
}
