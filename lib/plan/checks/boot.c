/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/boot.h"

#include <string.h>

#include "plan/checks/sector_size.h"

#define NO_HIBERNATION "boot with nohibernate"

/* A device that is not there can only be in something that is closed. */
static bool may_hide_a_device(const struct lvwc_snapshot *now, const struct lvwc_contents *contents)
{
	static const char *const containers[] = { "LVM2_member", "crypto_LUKS", "linux_raid_member",
						  "bcache" };

	if (!contents || contents->partition_table[0] || (!now->active && contents->signatures[0]))
		return true;
	for (size_t i = 0; i < LVWC_COUNT(containers); i++)
		if (strstr(contents->signatures, containers[i]))
			return true;
	return false;
}

int lvwc_check_hibernation(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_snapshot *now = round->snapshot;
	const struct lvwc_hibernation *found = &now->facts.hibernation;
	const struct lvwc_contents *contents;

	/* Only a move into ssd mode makes matters worse for a cache that is there. */
	if (now->cached && (now->mode == LVWC_MODE_SSD || cachevol->mode != LVWC_MODE_SSD))
		return 0;
	LVWC_TRY(lvwc_need(round, LVWC_FACT_HIBERNATION));
	if (found->held[0] && !now->cached) {
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_HIBERNATION,
			"%s holds the resume device, %s, and hibernating through a writecache "
			"corrupts the volume; move that swap to a volume without a cache, "
			"or " NO_HIBERNATION,
			round->volume, found->held);
		return 0;
	}
	if (found->absent[0] && !now->cached) {
		LVWC_TRY(lvwc_volume_contents(round, &contents));
		if (may_hide_a_device(now, contents))
			lvwc_refuse_unless_forced(
				round, LVWC_RISK_HIBERNATION,
				"%s may hold the resume device, %s, which is not there now, and "
				"hibernating through a writecache corrupts the volume; activate "
				"that "
				"device, correct that setting, or " NO_HIBERNATION,
				round->volume, found->absent);
	}
	if (found->unguarded[0] && cachevol->mode == LVWC_MODE_SSD)
		lvwc_refuse_unless_forced(
			round, LVWC_RISK_HIBERNATION,
			"this machine hibernates to %s, after which a cache in ssd mode loses "
			"writes unless it was emptied first; run systemd with "
			"lvwc-hibernate.service "
			"installed, or " NO_HIBERNATION,
			found->unguarded);
	return 0;
}

int lvwc_check_initramfs(struct lvwc_round *round, const struct lvwc_cachevol *cachevol)
{
	const struct lvwc_initramfs *found = &round->snapshot->facts.initramfs;

	/* This takes seconds, and once in an operation is enough. */
	if (!round->snapshot->facts.known[LVWC_FACT_INITRAMFS])
		return lvwc_need_about(round, LVWC_FACT_INITRAMFS, cachevol, NULL);
	for (size_t i = 0; found->need[0] && i < cachevol->device_count; i++)
		if (round->snapshot->facts.media[i].cxl_command[0])
			lvwc_refuse_unless_forced(
				round, LVWC_RISK_BOOT,
				"%s, so the next boot would stop: nothing assembles the CXL region "
				"of %s that early; use another device%s",
				found->need, cachevol->devices[i]->path,
				found->only_fstab_waits ? ", or give that line the option nofail"
							: "");
	if (found->obstacle[0])
		lvwc_refuse_unless_forced(round, LVWC_RISK_BOOT,
					  "%s, so the next boot could stop: %s", found->need,
					  found->obstacle);
	return 0;
}
