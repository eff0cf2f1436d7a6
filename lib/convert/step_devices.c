/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The actions that work on device-mapper devices. */
#include <string.h>
#include <sys/sysmacros.h>

#include "activate/control.h"
#include "activate/dmeventd.h"
#include "activate/query.h"
#include "activate/run_flags.h"
#include "activate/switch.h"
#include "convert/job.h"
#include "device/dm_task.h"
#include "device/sysfs.h"
#include "segment/layers.h"

static int need_device(struct lvwc_job *job, const char *uuid, struct lvwc_dm_device *out)
{
	int rc = lvwc_dm_find_uuid(job->ctx, uuid, out);

	if (rc == 0 && !out->exists)
		return lvwc_fail(job->ctx, -ENXIO, "the device %s of %s is not there", uuid,
				 job->volume);
	return rc;
}

static int copy_table(struct lvwc_job *job, const char *uuid, struct lvwc_dm_device *source,
		      struct lvwc_dm_table *table)
{
	int rc = need_device(job, uuid, source);

	return rc < 0 ? rc : lvwc_dm_table_read(job->ctx, source, LVWC_TABLE_LIVE, table);
}

int lvwc_do_stop_caching(struct lvwc_job *job, const struct lvwc_step *step)
{
	int rc = lvwc_instance_flag_draining(job->ctx, &job->state.instance);

	(void)step;
	job->stopped_caching = true;
	return rc < 0 ? rc : lvwc_dm_message(job->ctx, &job->state.holder, "cleaner");
}

int lvwc_do_recover(struct lvwc_job *job, const struct lvwc_step *step)
{
	return lvwc_switch_recover(&job->udev, &step->mapping, step->source);
}

int lvwc_do_clear(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_dm_device device;
	int rc = need_device(job, step->mapping.uuid, &device);

	return rc < 0 ? rc : lvwc_dm_clear(job->ctx, &device);
}

int lvwc_do_map(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	struct lvwc_dm_device source;
	struct lvwc_dm_device device;
	int rc = step->action == LVWC_DO_MAP ? lvwc_dm_table_of_lv(step->lv, &table)
					     : copy_table(job, step->source, &source, &table);

	if (rc == 0 && step->action == LVWC_DO_ADOPT)
		rc = lvwc_dm_remove(&job->udev, &source, 0);
	if (rc == 0)
		rc = lvwc_dm_create(job->ctx, &step->mapping, &device);
	if (rc == 0)
		rc = lvwc_dm_load(job->ctx, &device, &table, step->mapping.read_only);
	if (rc < 0 || step->deferred)
		return rc;
	lvwc_format(job->mapped_uuid, sizeof(job->mapped_uuid), "%s", device.uuid);
	return lvwc_dm_resume(&job->udev, &device, &step->mapping);
}

int lvwc_do_unmap(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_dm_device device;
	int rc = lvwc_dm_find_uuid(job->ctx, step->mapping.uuid, &device);

	if (rc < 0 || !device.exists)
		return rc;
	/* udev may be looking at a device that we have just changed. */
	if (device.open_count)
		lvwc_udev_wait(&job->udev);
	rc = lvwc_dm_remove_stack(&job->udev, job->state.vg, &device, step->mapping.udev_flags);
	if (rc < 0)
		return rc;
	lvwc_udev_link(&job->udev, &step->mapping, false);
	lvwc_run_flag_clear(LVWC_RUN_FLAG_TEMPORARY, device.uuid);
	lvwc_run_flag_clear(LVWC_RUN_FLAG_DRAINING, device.uuid);
	return 0;
}

static int load_writecache(struct lvwc_job *job, const struct lvwc_stack *stack,
			   const struct lvwc_dm_device *into, const struct lvwc_dm_device *origin,
			   const struct lvwc_dm_device *cache)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	char line[LVWC_TABLE_LINE_SIZE];
	char origin_text[32];
	char cache_text[32];
	int rc;

	/* Older kernels do not refuse this: they crash. */
	if (stack->mode == LVWC_MODE_PMEM && !lvwc_device_is_dax(cache->number))
		return lvwc_fail(job->ctx, -EOPNOTSUPP,
				 "%s has no DAX although its PVs have, so no LVM can run it as a "
				 "cache; are its extents aligned to pages?",
				 cache->name);
	lvwc_format(origin_text, sizeof(origin_text), "%u:%u", major(origin->number),
		    minor(origin->number));
	lvwc_format(cache_text, sizeof(cache_text), "%u:%u", major(cache->number),
		    minor(cache->number));
	lvwc_table_line_format(stack->mode, origin_text, cache_text, &stack->settings, line);
	rc = lvwc_dm_table_add(job->ctx, &table, stack->sectors, "writecache", line);
	return rc < 0 ? rc : lvwc_dm_load(job->ctx, into, &table, stack->holder.read_only);
}

int lvwc_do_try_load(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_dm_device trial;
	struct lvwc_dm_device cache;
	int rc = need_device(job, step->stack.cachevol.uuid, &cache);

	if (rc == 0)
		rc = lvwc_dm_create(job->ctx, &step->mapping, &trial);
	/* A table that never runs never touches its origin, so the cache can stand in for one. */
	if (rc == 0)
		rc = load_writecache(job, &step->stack, &trial, &cache, &cache);
	if (rc == 0 && !step->deferred)
		rc = lvwc_dm_remove(&job->udev, &trial, step->mapping.udev_flags);
	return rc;
}

/* Armed before the load: should another tool resume that table, it still writes all back. */
static int arm_final_writeback(struct lvwc_job *job, const struct lvwc_dm_device *holder,
			       dev_t next_cache)
{
	struct lvwc_instance now;
	int rc = holder->live_table ? lvwc_dm_instance(job->ctx, holder, &now) : 0;

	if (rc <= 0 || now.line.cache == next_cache)
		return LVWC_MIN(rc, 0);
	if (!now.status.error && lvwc_used_blocks(&now.status) > job->settled_blocks)
		return LVWC_LOOK_AGAIN;
	return lvwc_dm_message(job->ctx, holder, "flush_on_suspend");
}

int lvwc_do_load(struct lvwc_job *job, const struct lvwc_step *step)
{
	const struct lvwc_stack *stack = &step->stack;
	struct lvwc_dm_device holder;
	struct lvwc_dm_device origin;
	struct lvwc_dm_device cache;
	int rc = need_device(job, stack->origin.uuid, &origin);

	if (rc == 0)
		rc = need_device(job, stack->cachevol.uuid, &cache);
	if (rc == 0)
		rc = lvwc_dm_create(job->ctx, &stack->holder, &holder);
	if (rc == 0)
		rc = arm_final_writeback(job, &holder, cache.number);
	return rc != 0 ? rc : load_writecache(job, stack, &holder, &origin, &cache);
}

int lvwc_do_load_plain(struct lvwc_job *job, const struct lvwc_step *step)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	const struct lvwc_dm_device *holder = &job->state.holder;
	struct lvwc_dm_device origin;
	int rc = copy_table(job, step->source, &origin, &table);

	if (rc == 0 && step->through) {
		uint64_t sectors = lvwc_dm_table_sectors(&table);

		lvwc_dm_table_release(&table);
		rc = lvwc_dm_table_pass_through(job->ctx, origin.number, sectors, &table);
	}
	if (rc == 0)
		rc = arm_final_writeback(job, holder, 0);
	return rc != 0 ? rc : lvwc_dm_load(job->ctx, holder, &table, holder->read_only);
}

int lvwc_do_switch(struct lvwc_job *job, const struct lvwc_step *step)
{
	int rc = lvwc_switch(&job->udev, &step->mapping);

	/* One pass skips a block whose older copy is still in flight. Each try leaves fewer. */
	if (rc == -EAGAIN) {
		lvwc_verbose(job->ctx, "%s; trying again", job->ctx->error);
		job->settled_blocks = 0;
		return LVWC_LOOK_AGAIN;
	}
	if (rc == 0 && step->mapping.link[0] && !job->state.temporary)
		lvwc_run_flag_clear(LVWC_RUN_FLAG_TEMPORARY, step->mapping.uuid);
	return rc;
}

int lvwc_do_start(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct lvwc_dm_device device;
	int rc = need_device(job, step->mapping.uuid, &device);

	if (rc == 0 && step->incidental)
		rc = lvwc_run_flag_set(job->ctx, LVWC_RUN_FLAG_TEMPORARY, &device,
				       lvwc_permission_name(step->mapping.read_only));
	if (rc == 0)
		rc = lvwc_switch_start(&job->udev, &step->mapping);
	if (rc == 0)
		lvwc_udev_link(&job->udev, &step->mapping, true);
	return rc;
}

struct renaming {
	struct lvwc_job *job;
	bool only_look;
};

static int rename_device(const struct lvwc_lv *lv, void *data)
{
	const struct renaming *renaming = data;
	struct lvwc_job *job = renaming->job;
	struct lvwc_mapping mapping;
	struct lvwc_dm_device device;
	int rc;

	if (lv == job->state.lv || lvwc_lv_has_flag(lv, "CACHE_VOL") ||
	    lvwc_ends_with(lv->name, LVWC_ORIGIN_SUFFIX))
		return 0;
	rc = lvwc_find_volume_device(lv, &device);
	lvwc_mapping_init(&mapping, lv->vg, lv->name, lv->id, LVWC_ROLE_SUB_LV);
	if (rc < 0 || !device.exists || strcmp(device.name, mapping.name) == 0)
		return rc;
	return renaming->only_look ? 1 : lvwc_dm_rename(&job->udev, &device, &mapping);
}

bool lvwc_has_misnamed_devices(struct lvwc_job *job)
{
	struct renaming renaming = { job, true };

	return job->state.active && lvwc_lv_walk(job->state.lv, rename_device, &renaming) == 1;
}

int lvwc_do_rename(struct lvwc_job *job, const struct lvwc_step *step)
{
	struct renaming renaming = { job, false };

	(void)step;
	return lvwc_lv_walk(job->state.lv, rename_device, &renaming);
}

int lvwc_do_monitor(struct lvwc_job *job, const struct lvwc_step *step)
{
	if (lvwc_monitor_move(job->ctx, step->source, step->mapping.uuid) < 0)
		lvwc_warn(job->ctx, "%s; run \"lvchange --monitor y %s\"", job->ctx->error,
			  job->volume);
	return 0;
}
