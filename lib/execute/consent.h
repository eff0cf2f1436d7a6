/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * One question for a series of operations. They are first tried as dry runs, whose warnings are
 * shown and whose erasures the question names. The operations themselves then ask nothing.
 */
#pragma once

#include "core/text.h"

/* Starts zeroed. Until it is released, it stands between the context and the caller. */
struct lvwc_consent {
	struct lvwc_ctx *ctx;
	lvwc_log_fn log;
	void *log_data;
	unsigned kinds; /* of the questions that the trials would have asked */
	lvwc_confirm_fn confirm;
	void *confirm_data;
	struct dm_hash_table *told;  /* warnings and erasures */
	struct lvwc_stream erasures; /* that no question has named yet */
};

int lvwc_consent_begin(struct lvwc_consent *consent, struct lvwc_ctx *ctx);
void lvwc_consent_release(struct lvwc_consent *consent);

/* Ends a dry run that began by setting ctx->in_trial. It frees the plan, and passes `rc` on. */
int lvwc_consent_end_trial(struct lvwc_consent *consent, struct lvwc_plan *plan, int rc);

/* Whether a trial would erase something that no question has named. */
bool lvwc_consent_is_lacking(const struct lvwc_consent *consent);
/* Puts the question, after the list of those things. */
int lvwc_consent_ask(struct lvwc_consent *consent, unsigned kinds, const char *question);
