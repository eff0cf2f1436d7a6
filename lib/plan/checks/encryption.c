/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/encryption.h"

bool lvwc_would_expose(const struct lvwc_round *round, const struct lvwc_device *device)
{
	const struct lvwc_facts *facts = &round->snapshot->facts;

	if (!facts->encrypted_origin_pv)
		return false;
	for (const dev_t *at = facts->encrypted_devices; *at; at++)
		if (*at == device->number)
			return false;
	return true;
}

static const struct lvwc_device *find_bare_device(const struct lvwc_round *round,
						  const struct lvwc_cachevol *cachevol)
{
	for (size_t i = 0; i < cachevol->device_count; i++)
		if (lvwc_would_expose(round, cachevol->devices[i]))
			return cachevol->devices[i];
	return NULL;
}

int lvwc_check_encryption(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_device *bare;

	LVWC_TRY(lvwc_need_about(round, LVWC_FACT_ENCRYPTION, cachevol, NULL));
	bare = find_bare_device(round, cachevol);
	if (bare)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_PLAINTEXT,
			"%s is encrypted on %s, and a cache on %s would hold its data in the "
			"clear; "
			"put the cache's PV inside LUKS too, or put LUKS on top of a cached volume "
			"whose PVs are plain",
			round->volume, round->snapshot->facts.encrypted_origin_pv, bare->path);
	return 0;
}

/* *bare is a device on which the present cachevol has encrypted data in the clear, or NULL. */
static int find_exposure(struct lvwc_round *round, const struct lvwc_device **bare)
{
	*bare = NULL;
	if (round->snapshot->vg->on_images)
		return 0;
	/* The fact covers every PV of the VG, whichever cachevol it was asked about. */
	if (!round->snapshot->facts.known[LVWC_FACT_ENCRYPTION])
		return lvwc_need_about(round, LVWC_FACT_ENCRYPTION, &round->before.cachevol, NULL);
	*bare = find_bare_device(round, &round->before.cachevol);
	return 0;
}

int lvwc_plan_scrub(struct lvwc_round *round)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_device *bare;

	LVWC_TRY(find_exposure(round, &bare));
	if (bare)
		lvwc_add_step(round, LVWC_DO_SCRUB,
			      "zero all %s of %s, which may have encrypted data in the clear",
			      lvwc_format_size(round->before.cachevol.sectors * LVWC_SECTOR).text,
			      lvwc_full_name(now->cachevol))
			->lv = now->cachevol;
	return 0;
}

int lvwc_check_lost_cache_exposes_nothing(struct lvwc_round *round)
{
	const struct lvwc_device *bare;

	LVWC_TRY(find_exposure(round, &bare));
	if (bare)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_PLAINTEXT,
			"%s lacks a PV and so cannot be zeroed, which leaves data of %s "
			"in the clear on %s; bring that PV back, or erase %s afterwards",
			lvwc_full_name(round->snapshot->cachevol), round->volume, bare->path,
			bare->path);
	return 0;
}
