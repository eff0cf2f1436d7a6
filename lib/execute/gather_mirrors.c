/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/gather_mirrors.h"

#include "dm/query.h"
#include "format/contents/raid1.h"
#include "format/metadata/on_device.h"
#include "system/device/backing.h"
#include "system/device/hardware.h"
#include "system/device/presence.h"

/* A running set knows best, because a leg that has failed cannot say so in its own superblock. */
static int read_state(struct lvwc_job *job, struct lvwc_mirror_state *state)
{
	struct lvwc_dm_device device = { 0 };
	struct lvwc_dm_legs legs;

	if (job->snapshot.has_kernel)
		LVWC_TRY(lvwc_find_lv_device(state->cachevol, &device));
	if (!device.live_table) {
		state->in_sync = lvwc_raid1_legs_in_sync(state->cachevol);
		return 0;
	}
	LVWC_TRY(lvwc_dm_legs(job->ctx, device.number, &legs));
	state->failed = legs.failed;
	for (unsigned i = 0; i < legs.count; i++)
		if (legs.images[i] && !lvwc_device_is_dead(legs.images[i]))
			state->in_sync |= legs.in_sync & LVWC_LEG_BIT(i);
	return 0;
}

static void find_leaving_legs(struct lvwc_job *job, struct lvwc_mirror_state *state)
{
	const struct lvwc_vg *vg = job->snapshot.vg;
	const dev_t device = lvwc_device_at(job->request.options.leaving);

	for (const struct lvwc_pv *pv = vg->pvs; pv < vg->pvs + vg->pv_count; pv++)
		if (lvwc_legs_on(state->cachevol, pv) && lvwc_pv_lies_on(pv, device))
			state->leaving |= lvwc_legs_on(state->cachevol, pv);
}

int lvwc_gather_mirrors(struct lvwc_job *job)
{
	struct lvwc_mirror_state *state = &job->snapshot.facts.mirror;

	*state = (struct lvwc_mirror_state){ .cachevol = job->snapshot.cachevol };
	if (!lvwc_lv_is_mirror(state->cachevol))
		return 0;
	if (job->request.options.leaving)
		find_leaving_legs(job, state);
	return read_state(job, state);
}

static uint64_t legs_on_device(const struct lvwc_cachevol *cachevol, size_t index)
{
	const struct lvwc_lv *lv = cachevol->lv;

	return lv ? lvwc_legs_on(lv, lvwc_vg_find_pv_on(lv->vg, cachevol->devices[index]->number))
		  : LVWC_LEG_BIT(index);
}

/* A device is its own twin if it has two legs. */
void lvwc_find_twin_leg(const struct lvwc_cachevol *cachevol, size_t index,
			struct lvwc_cache_medium *medium)
{
	for (size_t i = 0; cachevol->mirrors && !medium->twin && i <= index; i++) {
		const uint64_t legs = legs_on_device(cachevol, i) | legs_on_device(cachevol, index);

		if (legs & (legs - 1) && lvwc_find_shared_hardware(cachevol->devices[i]->number,
								   cachevol->devices[index]->number,
								   medium->twins_share))
			medium->twin = cachevol->devices[i];
	}
}
