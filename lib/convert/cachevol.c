/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making a checked LV ready to be a cache. */
#include "activate/query.h"
#include "convert/attach.h"
#include "convert/stack.h"

void lvwc_warn_of_signatures(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			     const struct lvwc_contents *contents)
{
	/* On extents that we have just been given, signatures are of no living volume. */
	if (job->options.cachevol && contents->signatures[0])
		lvwc_remark(job, LVWC_LOG_WARNING, "%s/%s holds %s, which attaching erases",
			    job->state.vg->name, cachevol->name, contents->signatures);
}

int lvwc_plan_prepare_cachevol(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			       const struct lvwc_contents *contents, const struct lvwc_stack *stack)
{
	const struct lvwc_state *state = &job->state;
	struct lvwc_lv *lv = cachevol->lv;
	bool plain = !lv || lvwc_lv_is_linear_or_striped(lv);
	struct lvwc_dm_device device = { 0 };
	struct lvwc_mapping visible = { 0 };
	struct lvwc_step *step;
	int rc = 0;

	if (lv && state->kernel) {
		lvwc_mapping_of(&visible, lv, LVWC_ROLE_TOP);
		rc = lvwc_dm_find_uuid(job->ctx, visible.uuid, &device);
	}
	/* Removing its public device also proves, at the last moment, that it is not open. */
	if (!plain && state->kernel) {
		step = lvwc_add_step(job, LVWC_DO_ADOPT, "move the table of %s to %s", visible.name,
				     stack->cachevol.name);
		step->mapping = stack->cachevol;
		lvwc_format(step->source, sizeof(step->source), "%s", visible.uuid);
	} else if (device.exists) {
		lvwc_add_unmap(job, &visible);
	}
	if (plain && state->kernel) {
		step = lvwc_add_step(job, LVWC_DO_MAP, "map %s", stack->cachevol.name);
		step->mapping = stack->cachevol;
		step->lv = lv;
	}
	if (contents->signatures[0]) {
		lvwc_warn_of_signatures(job, cachevol, contents);
		lvwc_add_step(job, LVWC_DO_WIPE, "wipe the signatures on %s/%s: %s",
			      state->vg->name, cachevol->name, contents->signatures)
			->lv = lv;
	}
	lvwc_add_erase(job, lv, cachevol->name, &stack->settings);
	return rc;
}

struct lvwc_step *lvwc_add_trial(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
				 const struct lvwc_stack *stack)
{
	const struct lvwc_lv *lv = job->state.lv;
	uint64_t block_sectors = stack->settings.block_size / LVWC_SECTOR;
	struct lvwc_step *step;

	step = lvwc_add_step(job, LVWC_DO_TRY_LOAD, "prove that the kernel loads a cache on %s",
			     stack->cachevol.name);
	lvwc_mapping_init(&step->mapping, lv->vg, lv->name, lv->id, LVWC_ROLE_TRIAL);
	step->stack = *stack;
	step->stack.holder.read_only = false;
	step->stack.sectors = cachevol->sectors - cachevol->sectors % block_sectors;
	return step;
}

void lvwc_plan_trial(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
		     const struct lvwc_stack *stack)
{
	if (!job->state.kernel)
		return;
	lvwc_add_trial(job, cachevol, stack);
	lvwc_add_unmap(job, &stack->cachevol);
}

void lvwc_expect_cached(struct lvwc_job *job, const struct lvwc_cachevol *cachevol,
			const struct lvwc_settings *settings)
{
	const char *mode = lvwc_mode_name(cachevol->mode);
	char details[LVWC_SETTINGS_TEXT_SIZE + 64] = "";
	char text[LVWC_SETTINGS_TEXT_SIZE];

	lvwc_settings_describe(settings, text, sizeof(text));
	if (mode)
		lvwc_append(details, sizeof(details), ", %s mode", mode);
	if (text[0])
		lvwc_append(details, sizeof(details), ", %s", text);
	lvwc_summarise(job, NULL, "cached by %s/%s (%s%s)", job->state.vg->name, cachevol->name,
		       lvwc_format_size(cachevol->sectors * LVWC_SECTOR).text, details);
	lvwc_plan_expect(job->plan, job->state.active && !job->state.temporary, cachevol, settings);
}
