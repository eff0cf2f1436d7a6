/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "execute/look.h"

#include <string.h>

#include "dm/flush_pass.h"
#include "dm/query.h"
#include "dm/quiet.h"
#include "dm/renew.h"
#include "dm/run_flags.h"
#include "execute/remap.h"
#include "execute/verify.h"
#include "format/metadata/edit.h"
#include "format/metadata/import.h"
#include "format/metadata/label_scan.h"
#include "format/metadata/open.h"
#include "format/metadata/refusals.h"
#include "format/segment/layers.h"
#include "plan/cachevol/tags.h"
#include "plan/recovery.h"
#include "system/device/dm_task.h"
#include "system/device/sysfs.h"

const char *lvwc_permission_name(bool read_only)
{
	return read_only ? "read-only" : "writable";
}

static int remember_number(struct lvwc_snapshot *now, dev_t number)
{
	struct lvwc_dm_device device;

	if (lvwc_device_by_number(now, number)->exists)
		return 0;
	LVWC_TRY(lvwc_dm_find_number(now->ctx, number, &device));
	return lvwc_snapshot_add_device(now, &device);
}

static int remember_lv(struct lvwc_snapshot *now, const struct lvwc_lv *lv)
{
	struct lvwc_dm_device device;

	if (lv == now->lv || lvwc_device_of_lv(now, lv)->exists)
		return 0;
	LVWC_TRY(lvwc_find_lv_device(lv, &device));
	return lvwc_snapshot_add_device(now, &device);
}

static int remember_stray(const char *name, dev_t number, void *data)
{
	struct lvwc_snapshot *now = data;
	struct lvwc_dm_device device;
	char id[LVWC_ID_SIZE];

	if (!lvwc_name_is_of_no_lv(now->vg, name))
		return 0;
	LVWC_TRY(lvwc_dm_find_number(now->ctx, number, &device));
	return lvwc_uuid_lv_id(now->vg, device.uuid, id) ? lvwc_snapshot_add_device(now, &device)
							 : 0;
}

/* Makes it the snapshot's device, and reads the cache that it runs, if any. */
static int read_volume_device(struct lvwc_snapshot *now, const struct lvwc_dm_device *device)
{
	const struct lvwc_status_line *status = &now->instance.status;
	int rc = device->live_table ? lvwc_dm_instance(now->ctx, device, &now->instance) : 0;

	if (rc < 0)
		return rc;
	now->running = rc == 1;
	if (!now->running)
		now->instance = (struct lvwc_instance){ 0 };
	if (status->error)
		lvwc_instance_failed_device(&now->instance, now->failed_device);
	now->origin_rotates = lvwc_sysfs_number(now->instance.line.origin, "queue/rotational");
	now->draining = now->running && lvwc_instance_is_draining(now->ctx, &now->instance);
	now->flush_pass = lvwc_suspend_must_wait(now->ctx, device, &now->instance);
	LVWC_TRY(lvwc_snapshot_add_device(now, device));
	now->device = lvwc_device_by_uuid(now, device->uuid);
	return 0;
}

/* Reads the table that leads to the volume's extents, whichever device has it. */
static int read_origin_table(struct lvwc_snapshot *now)
{
	LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };
	const struct lvwc_dm_device *device = now->running ? now->origin_device : now->device;

	if (!device->live_table)
		return 0;
	LVWC_TRY(lvwc_dm_table_read(now->ctx, device, LVWC_TABLE_LIVE, &table));
	now->mapped_sectors = lvwc_dm_table_sectors(&table);
	now->raid_is_busy = lvwc_raid_is_busy(now->ctx, device, &table);
	return 0;
}

/* The recovery does not depend on what such a table says, so an unreadable one is no error. */
static void read_loaded_tables(struct lvwc_snapshot *now)
{
	for (struct lvwc_mapped *at = now->mapped; at; at = at->next) {
		LVWC_AUTO(lvwc_dm_table_release) struct lvwc_dm_table table = { 0 };

		if (at->dm.inactive_table &&
		    lvwc_dm_table_read(now->ctx, &at->dm, LVWC_TABLE_INACTIVE, &table) == 0 &&
		    lvwc_dm_table_is_writecache(&table))
			lvwc_table_line_parse(now->ctx, table.targets[0].arguments,
					      &at->left_loaded);
	}
}

static int read_activation(struct lvwc_job *job)
{
	struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_dm_device top = *now->device;
	struct lvwc_mapping mapping;
	uint64_t sector_size = 0;

	now->temporary =
		lvwc_run_flag_holds(LVWC_RUN_FLAG_TEMPORARY, now->device,
				    lvwc_permission_name(now->device->read_only)) ||
		(now->active && lvwc_journal_find(&job->journal, LVWC_DO_ACTIVATE_TO_LOOK, NULL));
	/* Stock LVM stores cleaner and sends the message, of which there is no other trace. */
	now->draining |= now->running && now->settings.given[LVWC_SETTING_CLEANER];
	if (now->active) {
		lvwc_sysfs_u64(now->device->number, "queue/logical_block_size", &sector_size);
		now->sector_size = (unsigned)sector_size;
		now->is_dax = lvwc_device_is_dax(now->device->number);
	}
	lvwc_mapping_init(&mapping, now->vg, now->named->name, now->named->id, LVWC_ROLE_TOP);
	if (now->role != LVWC_ROLE_TOP)
		LVWC_TRY(lvwc_dm_find_name(now->ctx, mapping.name, &top));
	now->active_for_users = top.live_table;
	return 0;
}

static int read_kernel(struct lvwc_job *job)
{
	struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_lv *others[] = {
		job->request.options.cachevol ? lvwc_vg_find_lv(now->vg, job->request.cachevol.lv)
					      : NULL,
		lvwc_find_tagged(now, LVWC_TAG_NEW),
		lvwc_find_tagged(now, LVWC_TAG_REMOVE),
	};
	struct lvwc_dm_device device = { 0 };

	lvwc_udev_init(&job->udev, job->ctx);
	if (now->lv)
		LVWC_TRY(lvwc_find_volume_device(now->lv, &device));
	LVWC_TRY(read_volume_device(now, &device));
	if (now->running) {
		LVWC_TRY(remember_number(now, now->instance.line.origin));
		LVWC_TRY(remember_number(now, now->instance.line.cache));
	}
	for (struct lvwc_descent part = { .lv = now->lv }; part.lv; lvwc_descend(&part))
		LVWC_TRY(remember_lv(now, part.lv));
	for (size_t i = 0; i < LVWC_COUNT(others); i++)
		for (struct lvwc_descent part = { .lv = others[i] }; part.lv; lvwc_descend(&part))
			LVWC_TRY(remember_lv(now, part.lv));
	LVWC_TRY(lvwc_dm_walk(job->ctx, remember_stray, now));
	lvwc_snapshot_link_devices(now);
	if (!now->lv)
		return 0;
	if (job->request.options.test)
		read_loaded_tables(now);
	LVWC_TRY(read_origin_table(now));
	LVWC_TRY(lvwc_read_outages(now));
	return read_activation(job);
}

/* The cache is under the volume's snapshots, or is a thin pool's data, or has the volume's name. */
static int read_kernel_alone(struct lvwc_job *job)
{
	static const char *const suffixes[] = { "-real", "_tdata", "" };
	struct lvwc_snapshot *now = &job->snapshot;
	const char *stem =
		dm_build_dm_name(now->pool, job->request.volume.vg, job->request.volume.lv, NULL);

	for (size_t i = 0; stem && now->has_kernel && !now->running && i < LVWC_COUNT(suffixes);
	     i++) {
		struct lvwc_dm_device device = { 0 };
		char name[LVWC_NAME_SIZE];

		if (lvwc_format(name, sizeof(name), "%s%s", stem, suffixes[i]))
			LVWC_TRY(lvwc_dm_find_name(job->ctx, name, &device));
		if (lvwc_starts_with(device.uuid, "LVM-"))
			LVWC_TRY(read_volume_device(now, &device));
	}
	return stem ? 0 : lvwc_fail_memory(job->ctx);
}

/* An attached cachevol has lost the name that its owner knows it by. */
static int fail_not_found(struct lvwc_snapshot *now, const char *name)
{
	struct lvwc_lv *lv = lvwc_vg_find_lv(now->vg, lvwc_cachevol_name(name).text);
	const struct lvwc_lv *user = lv ? lvwc_lv_user(lv, "writecache", "writecache") : NULL;

	if (!user)
		return lvwc_vg_need_lv(now->vg, name, &lv);
	return lvwc_fail(now->ctx, -ENOENT, "%s is the cachevol of %s; name that volume instead",
			 now->volume, lvwc_full_name(lvwc_lv_as_named(user)));
}

static int read_metadata(struct lvwc_job *job, bool writes)
{
	struct lvwc_volume_name *name = &job->request.volume;
	struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_lv *lv = NULL;

	LVWC_TRY(lvwc_vg_open(job->ctx, name->vg, writes ? LVWC_VG_EXCLUSIVE : LVWC_VG_SHARED,
			      &now->vg));
	LVWC_TRY(lvwc_id_generate(job->ctx, now->fresh_id));
	if (!name->lv[0]) {
		for (unsigned number = 0; number == 0 || lvwc_vg_find_lv(now->vg, name->lv);
		     number++)
			lvwc_format(name->lv, sizeof(name->lv), "lvol%u", number);
		lvwc_format(now->volume, sizeof(now->volume), "%s/%s", name->vg, name->lv);
	}
	lv = job->lv_id[0] ? lvwc_vg_find_lv_by_id(now->vg, job->lv_id)
			   : lvwc_vg_find_lv(now->vg, name->lv);
	if (!lv && job->lv_id[0])
		return job->undoing ? 0
				    : lvwc_fail(job->ctx, -ENOENT, "%s was removed meanwhile",
						now->volume);
	if (!lv)
		return job->operation->new_volume ? 0 : fail_not_found(now, name->lv);
	LVWC_TRY(lvwc_snapshot_set_lv(now, lv));
	lvwc_format(job->lv_id, sizeof(job->lv_id), "%s", now->lv->id);
	return 0;
}

static int exclude_passes(struct lvwc_job *job)
{
	int fd = lvwc_flush_pass_exclude(job->ctx, job->snapshot.device);

	job->snapshot.flush_pass |= fd == -EAGAIN;
	job->passes_excluded = fd;
	return fd == -EAGAIN ? 0 : LVWC_MIN(fd, 0);
}

int lvwc_look(struct lvwc_job *job)
{
	const struct lvwc_operation *operation = job->operation;
	bool writes = !job->request.options.test && !operation->reads_only;
	struct lvwc_snapshot *now = &job->snapshot;
	int rc;

	now->pool = dm_pool_create("snapshot", 16 * LVWC_KIB);
	if (!now->pool)
		return lvwc_fail_memory(job->ctx);
	if (operation->look)
		return operation->look(job);
	if (!operation->kernel_only)
		LVWC_TRY(read_metadata(job, writes));
	rc = now->vg && now->vg->on_images ? 0 : lvwc_dm_available(job->ctx);
	if (rc < 0)
		return rc;
	now->has_kernel = rc == 1;
	if (operation->kernel_only) {
		LVWC_TRY(read_kernel_alone(job));
		return lvwc_read_outages(now);
	}
	if (now->has_kernel)
		LVWC_TRY(read_kernel(job));
	else
		lvwc_snapshot_link_devices(now);
	if (operation->unverified)
		return 0;
	LVWC_TRY(lvwc_vg_check_usable(now->vg));
	LVWC_TRY(lvwc_verify_snapshot(now));
	return writes && now->running ? exclude_passes(job) : 0;
}

void lvwc_forget_snapshot(struct lvwc_job *job)
{
	struct lvwc_snapshot *now = &job->snapshot;
	struct lvwc_snapshot next = {
		.ctx = job->ctx,
		.facts = { .has_target = now->facts.has_target,
			   .target = now->facts.target,
			   .lvm = now->facts.lvm,
			   .initramfs = now->facts.initramfs,
			   .origin_rate = now->facts.origin_rate,
			   .offer_accepted = now->facts.offer_accepted,
			   .reload = now->facts.reload },
	};

	lvwc_job_unlock(job);
	lvwc_vg_release(&now->vg);
	if (now->pool)
		dm_pool_destroy(now->pool);
	memcpy(next.volume, now->volume, sizeof(next.volume));
	for (enum lvwc_fact kept = LVWC_FACT_TARGET; kept < LVWC_FACT_COUNT; kept++)
		next.facts.known[kept] = now->facts.known[kept];
	*now = next;
	lvwc_snapshot_link_devices(now);
	if (job->pvs_have_changed)
		lvwc_ctx_rescan(job->ctx);
	else if (job->changed_partition.path[0])
		lvwc_label_scan_update(job->ctx, job->changed_partition.path,
				       job->changed_partition.lvm_sees_it);
	job->pvs_have_changed = false;
	job->changed_partition.path[0] = '\0';
}
