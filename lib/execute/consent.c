/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/consent.h"

#include "core/log.h"
#include "execute/result.h"

static bool is_news(struct lvwc_consent *consent, const char *text)
{
	if (dm_hash_lookup(consent->told, text))
		return false;
	(void)!dm_hash_insert(consent->told, text, consent);
	return true;
}

/* A trial's notices would tell of things that are not happening. */
static void pass_on(void *data, enum lvwc_log_level level, const char *message)
{
	struct lvwc_consent *consent = data;

	if (level == LVWC_LOG_WARNING ? is_news(consent, message) : !consent->ctx->in_trial)
		consent->log(consent->log_data, level, message);
}

static int agree(void *data, const char *question)
{
	(void)data, (void)question;
	return 1;
}

int lvwc_consent_begin(struct lvwc_consent *consent, struct lvwc_ctx *ctx)
{
	*consent = (struct lvwc_consent){ .ctx = ctx,
					  .log = ctx->log,
					  .log_data = ctx->log_data,
					  .confirm = ctx->confirm,
					  .confirm_data = ctx->confirm_data,
					  .told = dm_hash_create(32) };
	if (!consent->told)
		return lvwc_fail_memory(ctx);
	lvwc_ctx_set_log(ctx, ctx->log ? pass_on : NULL, consent);
	lvwc_ctx_set_confirm(ctx, agree, NULL);
	return lvwc_stream_open(ctx, &consent->erasures);
}

void lvwc_consent_release(struct lvwc_consent *consent)
{
	if (!consent->told)
		return;
	lvwc_ctx_set_log(consent->ctx, consent->log, consent->log_data);
	lvwc_ctx_set_confirm(consent->ctx, consent->confirm, consent->confirm_data);
	lvwc_stream_release(&consent->erasures);
	dm_hash_destroy(consent->told);
}

bool lvwc_consent_is_lacking(const struct lvwc_consent *consent)
{
	return ftell(consent->erasures.file) > 0;
}

int lvwc_consent_end_trial(struct lvwc_consent *consent, struct lvwc_plan *plan, int rc)
{
	const char *erasure;

	consent->ctx->in_trial = false;
	consent->kinds |= rc == 0 ? plan->questions : 0;
	for (size_t i = 0; rc == 0 && (erasure = lvwc_plan_erasure(plan, i)); i++)
		if (is_news(consent, erasure))
			fprintf(consent->erasures.file, "%s  %s\n",
				lvwc_consent_is_lacking(consent) ? "" : "This erases or removes:\n",
				erasure);
	lvwc_plan_free(plan);
	return rc;
}

int lvwc_consent_ask(struct lvwc_consent *consent, unsigned kinds, const char *question)
{
	LVWC_AUTO(lvwc_free_release) char *text = NULL;
	struct lvwc_ctx *ctx = consent->ctx;
	int rc;

	kinds |= consent->kinds | (lvwc_consent_is_lacking(consent) ? LVWC_QUESTION_ERASE : 0);
	consent->kinds = 0;
	fputs(question, consent->erasures.file);
	LVWC_TRY(lvwc_stream_take(ctx, &consent->erasures, &text));
	LVWC_TRY(lvwc_stream_open(ctx, &consent->erasures));
	lvwc_ctx_set_confirm(ctx, consent->confirm, consent->confirm_data);
	rc = lvwc_confirm(ctx, kinds, text);
	lvwc_ctx_set_confirm(ctx, agree, NULL);
	return rc;
}
