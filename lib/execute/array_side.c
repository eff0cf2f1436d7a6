/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/array_side.h"

#include "core/log.h"
#include "format/contents/md_superblock.h"
#include "system/device/array.h"
#include "system/device/presence.h"
#include "system/device/raid_levels.h"
#include "system/device/stack.h"

void lvwc_gather_holding_array(struct lvwc_job *job)
{
	struct lvwc_holding_array *out = &job->snapshot.facts.array;
	const dev_t side = job->snapshot.device->number;
	const dev_t array = job->snapshot.active ? lvwc_array_holding(side) : 0;
	dev_t others[LVWC_MOST_LEGS];
	size_t count = 0;

	if (!array)
		return;
	lvwc_stack_node(array, out->path, sizeof(out->path));
	lvwc_foreach_device(at, LVWC_MEMBERS_OF, array)
		if (at.device != side && count < LVWC_MOST_LEGS && !lvwc_device_is_dead(at.device))
			others[count++] = at.device;
	out->has_other_copy = lvwc_array_survives(array, others, count);
}

int lvwc_gather_md_superblock(struct lvwc_job *job)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *origin = NULL;
	struct lvwc_facts *facts = &job->snapshot.facts;
	int rc = lvwc_job_open_lv(job, job->snapshot.origin, false, &origin);

	if (rc == 0)
		rc = lvwc_md_superblock_read(origin, &facts->md);
	facts->md_is_unread = rc < 0;
	/* The cache of an origin that is dead must still be freed. */
	return rc == -EINTR || rc == -ENOMEM ? rc : 0;
}

int lvwc_mark_stale_side(struct lvwc_job *job, struct lvwc_volume *origin, const char *path)
{
	struct lvwc_md_superblock md;

	if (lvwc_md_superblock_mark_stale(origin, &md) < 0)
		return lvwc_fail(job->ctx, -EIO,
				 "%s, so md could take %s for a whole side, and its cache is kept; "
				 "repair that disk, or take it out of the machine",
				 job->ctx->error, path);
	if (md.is_side)
		lvwc_notice(
			job->ctx,
			"md now refuses %s, until it is added to its array anew; with the array "
			"running, lvwc status has the commands. Only if no other side is left, "
			"start "
			"the array on this stale one, and check its filesystem: \"mdadm --assemble "
			"--run --update=%s /dev/md/%s %s\"",
			path, md.update, md.name, path);
	return 0;
}

int lvwc_apply_mark_stale_side(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *origin = NULL;

	(void)step;
	LVWC_TRY(lvwc_job_open_lv(job, job->snapshot.origin, true, &origin));
	return lvwc_mark_stale_side(job, origin, lvwc_path("/dev/%s", job->snapshot.volume).text);
}
