/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a change on many volumes in turn. */
#include <string.h>

#include "core/context.h"

/* Among many, a failure has to say in its first line whose it is. */
static void name_in_error(struct lvwc_ctx *ctx, const char *volume)
{
	const char *name = strstr(ctx->error, volume);

	if (!name || name >= ctx->error + strcspn(ctx->error, "\n"))
		lvwc_set_error(ctx, "%s: %s", volume, ctx->error);
}

int lvwc_change_many(struct lvwc_ctx *ctx, const char *const *volumes, lvwc_change_fn change,
		     const struct lvwc_change_options *options, lvwc_report_fn report, void *data)
{
	char cause[LVWC_MESSAGE_SIZE];
	int first_failure = 0;

	for (const char *const *volume = volumes; volume && *volume; volume++) {
		struct lvwc_plan *plan = NULL;
		const int rc = ctx->interrupted
				       ? lvwc_fail(ctx, -EINTR, "interrupted before %s", *volume)
				       : change(ctx, *volume, options, &plan);

		if (rc < 0)
			name_in_error(ctx, *volume);
		if (rc < 0 && (first_failure == 0 || (rc == -EINTR && first_failure != rc))) {
			first_failure = rc;
			memcpy(cause, ctx->error, sizeof(cause));
		}
		if (report)
			report(data, plan, rc);
		lvwc_plan_free(plan);
	}
	return first_failure ? lvwc_fail(ctx, first_failure, "%s", cause) : 0;
}
