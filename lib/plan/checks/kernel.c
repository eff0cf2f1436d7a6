/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/kernel.h"

#include "format/metadata/refusals.h"
#include "plan/drain/guard.h"

int lvwc_check_kernel(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
		      const struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	unsigned faults = lvwc_faults_of(cachevol->mode, settings) & ~lvwc_accepted_faults(now);

	/* A resize may pass through the other mode. The guard covers it meanwhile. */
	if (lvwc_is_interim(cachevol->lv) ||
	    (lvwc_is_interim(now->cachevol) && !round->request->options.force))
		return 0;
	if (now->cached)
		faults &= ~lvwc_faults_of(now->mode, &now->settings);
	LVWC_TRY(lvwc_keep_present_faults(round, &faults));
	lvwc_foreach_fault(fault, faults) {
		const struct lvwc_fault_verdict *verdict = &now->facts.kernel[fault];

		/* Once its device is a PV, a later round can probe there. */
		if (verdict->is == LVWC_FAULT_NO_PLACE && !cachevol->lv)
			continue;
		round->accepted_faults |= LVWC_FAULT_BIT(fault);
		lvwc_refuse_unless_forced(round, LVWC_RISK_KERNEL_FAULT,
					  "%s, which would harm %s; " LVWC_KERNEL_REMEDY,
					  lvwc_fault_describe(fault, verdict).text, round->volume);
	}
	return 0;
}

int lvwc_plan_acceptance(struct lvwc_round *round, const struct lvwc_settings *settings)
{
	const struct lvwc_snapshot *now = round->snapshot;
	unsigned faults = lvwc_faults_of(now->mode, settings) & ~lvwc_accepted_faults(now);

	/* For a failed cache, --force is about its disk. */
	if (now->instance.status.error ||
	    !(round->request->options.force || now->active || round->outcome.after.active))
		return 0;
	LVWC_TRY(lvwc_keep_present_faults(round, &faults));
	round->guarded_faults = faults;
	if (!faults || !round->request->options.force)
		return 0;
	LVWC_TRY(lvwc_vg_check_writable(now->vg, false));
	lvwc_foreach_fault(fault, faults)
		lvwc_say(round, LVWC_LOG_WARNING, "%s; --force accepts that for %s from now on",
			 lvwc_fault_describe(fault, &now->facts.kernel[fault]).text, round->volume);
	lvwc_add_step(round, LVWC_DO_STORE_ACCEPTANCE, "store that %s caches despite the kernel",
		      round->volume)
		->accepted_faults = faults;
	return LVWC_LOOK_AGAIN;
}
