/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/abandon.h"

#include <string.h>

#include "core/log.h"
#include "dm/control.h"
#include "dm/dmeventd.h"
#include "dm/query.h"
#include "dm/renew.h"
#include "dm/switch.h"
#include "execute/remap.h"

static bool switches(const struct lvwc_step *step)
{
	return lvwc_action_type(step->action)->kind == LVWC_ACTION_SWITCHES;
}

static bool needs_guardian(const struct lvwc_step *step)
{
	return lvwc_action_type(step->action)->kind == LVWC_ACTION_LOADS || switches(step) ||
	       lvwc_step_recovers(step);
}

/* The switch leaves the origin's copy of a RAID table suspended, and stock LVM would resume it. */
static int remove_stopped_origin(struct lvwc_job *job, const char *volume_uuid)
{
	struct lvwc_dm_device origin;

	LVWC_TRY(lvwc_dm_find_uuid(job->ctx, job->snapshot.origin_device->uuid, &origin));
	if (!origin.suspended || origin.open_count)
		return 0;
	lvwc_monitor_move(job->ctx, origin.uuid, volume_uuid);
	return lvwc_dm_remove(&job->udev, &origin, LVWC_UDEV_HIDDEN);
}

static int settle_volume(struct lvwc_job *job, const struct lvwc_step *step,
			 const struct lvwc_dm_device *device, bool was_killed)
{
	const char *origin = job->snapshot.origin_device->uuid;

	if (was_killed && step->action == LVWC_DO_REMAP)
		return lvwc_remap(job, step);
	if (was_killed && switches(step))
		LVWC_TRY(lvwc_switch_finish(&job->udev, &step->mapping, origin));
	/* A switch that has failed leaves the volume suspended only where it must. */
	else if (was_killed || (device->inactive_table && !device->suspended))
		LVWC_TRY(lvwc_switch_recover(&job->udev, &step->mapping, origin));
	return step->action == LVWC_DO_BYPASS ? remove_stopped_origin(job, device->uuid) : 0;
}

/* Only the kernel knows how far the step got. */
static int settle_step(struct lvwc_job *job, const struct lvwc_step *step, bool was_killed)
{
	struct lvwc_dm_device device;
	bool is_layer;

	LVWC_TRY(lvwc_dm_find_uuid(job->ctx, step->mapping.uuid, &device));
	is_layer = !switches(step) && strcmp(device.uuid, job->snapshot.device->uuid) != 0;
	if (!device.exists || step->action == LVWC_DO_LOAD)
		return 0;
	if (!device.open_count && (!device.live_table || (is_layer && device.suspended)))
		return lvwc_dm_remove(&job->udev, &device, step->mapping.udev_flags);
	if (!device.live_table)
		return 0;
	if (!is_layer)
		return settle_volume(job, step, &device, was_killed);
	return device.inactive_table ? lvwc_switch_recover_layer(&job->udev, device.number) : 0;
}

/* The last step comes first, because the volume's table holds the devices beneath it. */
static void settle(struct lvwc_job *job, bool was_killed)
{
	for (size_t i = job->round.step_count; i > 0; i--) {
		const struct lvwc_step *step = job->round.steps[i - 1];
		struct lvwc_dm_device device;

		if (!needs_guardian(step) || settle_step(job, step, was_killed) == 0)
			continue;
		lvwc_warn(job->ctx, "cannot clean up: %s", job->ctx->error);
		if (lvwc_dm_find_uuid(job->ctx, step->mapping.uuid, &device) == 0 &&
		    device.inactive_table)
			lvwc_drop_table(job->ctx, &device);
	}
}

/* A RAID set that the switch has moved into the origin's device must still be watched. */
static void move_monitoring(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_dm_device target;

	if (step->action == LVWC_DO_MONITOR &&
	    strcmp(step->source, job->snapshot.device->uuid) == 0 &&
	    lvwc_dm_find_uuid(job->ctx, step->mapping.uuid, &target) == 0 && target.open_count)
		lvwc_monitor_move(job->ctx, step->source, target.uuid);
}

static void take_over(void *data)
{
	struct lvwc_job *job = data;

	lvwc_udev_stop_waiting(&job->udev);
	settle(job, true);
	for (size_t i = 0; i < job->round.step_count; i++)
		move_monitoring(job, job->round.steps[i]);
	/* Without udev, this makes the nodes. */
	lvwc_udev_wait(&job->udev);
}

int lvwc_ensure_guardian(struct lvwc_job *job, const struct lvwc_step *step)
{
	int rc;

	if (job->guardian.lifeline || !needs_guardian(step))
		return 0;
	rc = lvwc_guardian_start(&job->guardian, job->ctx, take_over, job);
	/* A kill during a recovery leaves nothing worse than what is there. */
	return lvwc_step_recovers(step) ? 0 : rc;
}

void lvwc_abandon_round(struct lvwc_job *job)
{
	char cause[LVWC_MESSAGE_SIZE];

	if (!job->guardian.lifeline)
		return;
	lvwc_format(cause, sizeof(cause), "%s", job->ctx->error);
	settle(job, false);
	lvwc_set_error(job->ctx, "%s", cause);
}
