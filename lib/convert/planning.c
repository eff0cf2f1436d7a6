/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What planners write with: steps, remarks and questions. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "convert/job.h"

struct lvwc_step *lvwc_add_step(struct lvwc_job *job, enum lvwc_action action, const char *format,
				...)
{
	struct lvwc_step *step = &job->steps[LVWC_MIN(job->step_count, LVWC_MAX_STEPS)];
	va_list args;

	job->step_count++;
	memset(step, 0, sizeof(*step));
	step->action = action;
	step->incidental = job->incidental;
	va_start(args, format);
	(void)vsnprintf(step->text, sizeof(step->text), format, args);
	va_end(args);
	return step;
}

struct lvwc_step *lvwc_last_step(struct lvwc_job *job)
{
	return &job->steps[LVWC_MIN(job->step_count - 1, LVWC_MAX_STEPS)];
}

void lvwc_end_round(struct lvwc_job *job)
{
	lvwc_last_step(job)->look_again = true;
	job->preview = true;
}

bool lvwc_rest_can_wait(const struct lvwc_job *job)
{
	return job->preview && !job->options.test;
}

int lvwc_add_lvm(struct lvwc_job *job, const char *const *args)
{
	struct lvwc_step *step = lvwc_add_step(job, LVWC_DO_LVM, "run lvm");
	struct dm_pool *pool = job->state.vg->pool;
	const char **copy;
	size_t count = 0;

	while (args[count])
		count++;
	copy = dm_pool_zalloc(pool, (count + 1) * sizeof(*copy));
	for (size_t i = 0; copy && i < count; i++) {
		lvwc_append(step->text, sizeof(step->text), " %s", args[i]);
		copy[i] = dm_pool_strdup(pool, args[i]);
		if (!copy[i])
			copy = NULL;
	}
	step->argv = copy;
	lvwc_end_round(job);
	return copy ? 0 : lvwc_fail_memory(job->ctx);
}

static bool is_first_mention(struct lvwc_job *job, const char *text)
{
	uint32_t hash = 2166136261U;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 16777619U;
	for (size_t i = 0; i < job->remark_count; i++)
		if (job->remarks[i] == hash)
			return false;
	if (job->remark_count < LVWC_MAX_REMARKS)
		job->remarks[job->remark_count++] = hash;
	return true;
}

void lvwc_remark(struct lvwc_job *job, enum lvwc_log_level level, const char *format, ...)
{
	char text[LVWC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (is_first_mention(job, text))
		lvwc_log(job->ctx, level, "%s", text);
}

void lvwc_ask(struct lvwc_job *job, const char *format, ...)
{
	char text[LVWC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (is_first_mention(job, text))
		lvwc_append(job->question, sizeof(job->question), "%s%s",
			    job->question[0] ? " " : "", text);
}

void lvwc_summarise(struct lvwc_job *job, const char *already, const char *format, ...)
{
	struct lvwc_plan *plan = job->plan;
	char text[LVWC_MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	lvwc_format(plan->summary, sizeof(plan->summary), "%s %s %s", job->volume,
		    plan->test ? "would be" : "is now", text);
	lvwc_format(plan->summary_unchanged, sizeof(plan->summary_unchanged), "%s %s%s",
		    job->volume, already ? already : "is already ", already ? "" : text);
}
