/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/operations.h"

#include <stdlib.h>
#include <string.h>

#include "core/log.h"
#include "execute/executor.h"
#include "format/segment/presets.h"
#include "plan/cachevol/emptiness.h"
#include "plan/ops/activate.h"
#include "plan/ops/attach.h"
#include "plan/ops/check.h"
#include "plan/ops/create.h"
#include "plan/ops/detach.h"
#include "plan/ops/flush.h"
#include "plan/ops/replace.h"
#include "plan/ops/rescue.h"
#include "plan/ops/tune.h"
#include "report/files/files.h"
#include "system/lvm/config.h"
#include "system/lvm/config_load.h"

int lvwc_read_options(struct lvwc_ctx *ctx, const struct lvwc_change_options *given,
		      struct lvwc_change_options *out)
{
	LVWC_TRY(lvwc_copy_options(ctx, out, sizeof(*out), given));
	LVWC_TRY(lvwc_config_load(ctx));
	out->struct_size = sizeof(*out);
	out->test |= lvwc_config_bool(ctx, "global/test", false);
	return 0;
}

static int parse_request(struct lvwc_job *job, const char *volume,
			 const struct lvwc_change_options *options)
{
	struct lvwc_request *request = &job->request;
	const struct lvwc_change_options *ours = &request->options;
	struct lvwc_settings_change initial;
	struct lvwc_ctx *ctx = job->ctx;

	if (!volume)
		return lvwc_fail(ctx, -EINVAL, "name a volume as VG/LV");
	LVWC_TRY(lvwc_read_options(ctx, options, &request->options));
	request->operation = job->operation->name;
	request->options.test &= !job->operation->reads_only;
	job->result->test = ours->test;
	if (job->operation->look) {
		lvwc_format(job->snapshot.volume, sizeof(job->snapshot.volume), "%s", volume);
		return 0;
	}
	/* For a volume that is yet to be made, the VG alone will do. */
	if (job->operation->new_volume && !strchr(volume, '/'))
		lvwc_format(request->volume.vg, sizeof(request->volume.vg), "%s", volume);
	else
		LVWC_TRY(lvwc_volume_name_parse(ctx, volume, NULL, &request->volume));
	lvwc_format(job->snapshot.volume, sizeof(job->snapshot.volume), "%s/%s", request->volume.vg,
		    request->volume.lv);
	request->options.sorted &= job->operation->drains;
	if (ours->cachevol)
		LVWC_TRY(lvwc_volume_name_parse(ctx, ours->cachevol, request->volume.vg,
						&request->cachevol));
	request->change_given = ours->preset || (ours->settings && ours->settings[0]);
	LVWC_TRY(lvwc_settings_change_parse(ctx, ours->preset, ours->settings, &request->change));
	initial = request->change;
	if (job->operation->new_cache && !request->change_given)
		LVWC_TRY(lvwc_settings_change_from_config(ctx, ours->metadata_profile, &initial));
	lvwc_settings_apply(&request->initial_settings, &initial);
	return 0;
}

/* A flush takes no lock, so what follows it is an operation of its own. Its steps join the job's.
 */
static int follow_up(struct lvwc_job *job, lvwc_planner planner,
		     const struct lvwc_change_options *options)
{
	const struct lvwc_operation next = { .name = job->operation->name, .plan = planner };
	struct lvwc_plan *plan;
	int rc = lvwc_perform(job->ctx, &next, job->result->volume, options, &plan);

	lvwc_result_absorb(job->result, plan);
	return rc;
}

int lvwc_perform(struct lvwc_ctx *ctx, const struct lvwc_operation *operation, const char *name,
		 const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	LVWC_AUTO(lvwc_free_release) struct lvwc_job *job = calloc(1, sizeof(*job));
	int rc;

	if (plan)
		*plan = NULL;
	if (!job)
		return lvwc_fail_memory(ctx);
	job->ctx = ctx;
	job->operation = operation;
	job->passes_excluded = -1;
	job->result = lvwc_result_new();
	job->said = dm_hash_create(32);
	rc = job->result && job->said ? parse_request(job, name, options) : lvwc_fail_memory(ctx);
	if (job->result)
		memcpy(job->result->volume, job->snapshot.volume, sizeof(job->result->volume));
	job->estimates = plan && job->request.options.test && !ctx->in_trial;
	if (rc == 0)
		rc = lvwc_execute(job);
	if (rc == 0 && job->must_cache_again &&
	    (rc = follow_up(job, lvwc_plan_cache_again, options)) < 0)
		lvwc_set_error(ctx, "%s is written back, but caches no new data: %s",
			       job->result->volume, ctx->error);
	if (job->result)
		job->result->error = -rc;
	if (rc == 0 && operation->empties && (job->journal.count || !operation->only_activates) &&
	    job->round.outcome.after.settings.given[LVWC_SETTING_CLEANER] &&
	    follow_up(job, lvwc_plan_proof, options) < 0)
		lvwc_warn(ctx, "cannot store that the cache of %s is empty: %s",
			  job->result->volume, ctx->error);
	if (job->said)
		dm_hash_destroy(job->said);
	return lvwc_result_hand_over(job->result, plan, rc);
}

#define OPERATION(verb, planner, ...)                                                              \
	int lvwc_##verb(struct lvwc_ctx *ctx, const char *volume,                                  \
			const struct lvwc_change_options *options, struct lvwc_plan **plan)        \
	{                                                                                          \
		const struct lvwc_operation operation = { .name = #verb,                           \
							  .plan = (planner),                       \
							  __VA_ARGS__ };                           \
		return lvwc_perform(ctx, &operation, volume, options, plan);                       \
	}

OPERATION(attach, lvwc_plan_attach, .commits = true, .new_cache = true)
OPERATION(create, lvwc_plan_create, .commits = true, .new_cache = true, .new_volume = true)
OPERATION(tune, lvwc_plan_tune, )
OPERATION(detach, lvwc_plan_detach, .commits = true, .drains = true)
OPERATION(activate, lvwc_plan_activate, .only_activates = true)
OPERATION(deactivate, lvwc_plan_deactivate, .only_activates = true, .empties = true)
OPERATION(refresh, lvwc_plan_refresh, )
OPERATION(guard, lvwc_plan_guard, .only_activates = true)
OPERATION(flush, lvwc_plan_flush, .kernel_only = true, .empties = true, .refresh = lvwc_refresh)
OPERATION(rescue, lvwc_plan_rescue, .empties = true)

static const struct lvwc_operation replace = {
	.name = "replace",
	.plan = lvwc_plan_replace,
	.commits = true,
	.drains = true,
	.rehearse = lvwc_replace,
};

int lvwc_replace(struct lvwc_ctx *ctx, const char *volume,
		 const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	return lvwc_perform(ctx, &replace, volume, options, plan);
}

int lvwc_attach_or_replace(struct lvwc_ctx *ctx, const char *volume,
			   const struct lvwc_change_options *options, struct lvwc_plan **plan)
{
	struct lvwc_plan *result;
	int rc = lvwc_replace(ctx, volume, options, &result);

	if (rc < 0 && result && result->began_uncached) {
		lvwc_plan_free(result);
		return lvwc_attach(ctx, volume, options, plan);
	}
	return lvwc_result_hand_over(result, plan, rc);
}

int lvwc_foresee_replace(struct lvwc_ctx *ctx, const char *volume,
			 const struct lvwc_change_options *options,
			 struct lvwc_foreseen_use *foreseen, struct lvwc_plan **plan)
{
	struct lvwc_operation in_series = replace;
	struct lvwc_change_options dry = *options;

	in_series.foreseen = foreseen;
	dry.test = true;
	return lvwc_perform(ctx, &in_series, volume, &dry, plan);
}

int lvwc_check(struct lvwc_ctx *ctx, const char *volume, struct lvwc_check **out)
{
	const struct lvwc_operation check = {
		.name = "check", .plan = lvwc_plan_check, .reads_only = true, .check = out
	};

	return lvwc_perform(ctx, &check, volume, NULL, NULL);
}

int lvwc_files_read(struct lvwc_ctx *ctx, const char *volume, unsigned flags,
		    struct lvwc_files **out)
{
	const bool lost = flags & LVWC_FILES_LOST;
	struct lvwc_operation list = { .name = "files",
				       .plan = lost ? lvwc_plan_lost_files : lvwc_plan_files,
				       .reads_only = true,
				       .unverified = lost };
	int rc;

	LVWC_TRY(lvwc_files_new(ctx, flags, &list.files));
	rc = lvwc_perform(ctx, &list, volume, NULL, NULL);
	if (rc < 0)
		lvwc_files_free(list.files);
	else
		*out = list.files;
	return rc;
}

int lvwc_table(struct lvwc_ctx *ctx, const char *volume, char **line)
{
	const struct lvwc_operation table = { .name = "table",
					      .plan = lvwc_plan_table_line,
					      .reads_only = true,
					      .unverified = true };
	struct lvwc_plan *plan;
	int rc = lvwc_perform(ctx, &table, volume, NULL, &plan);

	if (rc == 0 && !(*line = strdup(plan->table)))
		rc = lvwc_fail_memory(ctx);
	lvwc_plan_free(plan);
	return rc;
}
