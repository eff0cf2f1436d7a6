/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling a cache device that is gone from one that is only out of sight. */
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "convert/empty.h"
#include "image/superblock.h"
#include "probe/hidden_pv.h"
#include "probe/probe.h"

#define LABEL_AREA (4 * LVWC_SECTOR)

static int is_whole_leg(const struct lvwc_lv *lv, void *data)
{
	(void)data;
	return strstr(lv->name, "_rimage_") && !lvwc_lv_absent_pv(lv);
}

static bool has_whole_copy(const struct lvwc_lv *cachevol)
{
	return !lvwc_lv_absent_pv(cachevol) ||
	       (!lvwc_lv_is_plain(cachevol) && lvwc_lv_walk(cachevol, is_whole_leg, NULL));
}

static bool file_has_label(const char *path, const char *pv_id)
{
	LVWC_AUTO(lvwc_fd_release) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char head[LABEL_AREA];
	ssize_t size = fd < 0 ? -1 : pread(fd, head, sizeof(head), 0);

	return size > 0 && memmem(head, (size_t)size, pv_id, strlen(pv_id));
}

/* The likeliest reason for an absent image is that it was left off the command line. */
static bool find_beside(const char *image, const char *pv_id, char *path, size_t size)
{
	char copy[PATH_MAX];
	const char *folder;
	const struct dirent *entry;
	bool found = false;
	DIR *files;

	lvwc_format(copy, sizeof(copy), "%s", image);
	folder = dirname(copy);
	files = opendir(folder);
	while (files && !found && (entry = readdir(files)))
		found = (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN) &&
			lvwc_format(path, size, "%s/%s", folder, entry->d_name) &&
			file_has_label(path, pv_id);
	if (files)
		closedir(files);
	return found;
}

static int check_not_hidden(struct lvwc_job *job, const struct lvwc_pv *pv)
{
	const struct lvwc_vg *vg = job->state.vg;
	char path[PATH_MAX];
	int found =
		vg->on_images ? 0 : lvwc_scan_find_hidden_pv(job->ctx, pv->id, path, sizeof(path));

	for (size_t i = 0; vg->on_images && !found && i < vg->pv_count; i++)
		found = vg->pvs[i].device &&
			find_beside(vg->pvs[i].device->path, pv->id, path, sizeof(path));
	if (found <= 0)
		return found;
	return lvwc_fail(
		job->ctx, -ENODEV,
		"the cache of %s is on %s, which is there but hidden by %s; make it visible "
		"and try again",
		job->volume, path,
		job->ctx->options[LVWC_OPTION_DEVICES] ? "--devices"
						       : "a filter or the devices file of LVM");
}

int lvwc_is_cache_lost(struct lvwc_job *job, bool *lost)
{
	const struct lvwc_state *state = &job->state;
	const struct lvwc_vg *vg = state->vg;
	char disabled[64];
	int rc = 0;

	*lost = !has_whole_copy(state->cachevol);
	for (size_t i = 0; rc == 0 && i < vg->pv_count; i++)
		if (!vg->pvs[i].device && lvwc_lv_uses_pv(state->cachevol, &vg->pvs[i]))
			rc = check_not_hidden(job, &vg->pvs[i]);
	if (rc < 0 || !*lost || vg->on_images || job->options.discard_cached_writes ||
	    !lvwc_probe_disabled_pmem(disabled, sizeof(disabled)))
		return rc;
	return lvwc_fail(
		job->ctx, -ENODEV,
		"the cache device of %s, %s, is missing, but %s is disabled and may be it; "
		"enable that with ndctl. If it is another, \"lvwc lvconvert --uncache "
		"--discard-cached-writes %s\" gives the cache up",
		job->volume, lvwc_lv_absent_pv(state->cachevol)->name, disabled, job->volume);
}

int lvwc_check_nothing_to_rescue(struct lvwc_job *job)
{
	const struct lvwc_state *state = &job->state;
	LVWC_AUTO(lvwc_image_release) struct lvwc_image image = { 0 };
	struct lvwc_superblock superblock;
	uint64_t dirty;

	if (!lvwc_lv_is_plain(state->cachevol) ||
	    lvwc_state_open_image(state, job->volume, false, &image) < 0 ||
	    lvwc_superblock_read(job->ctx, &image, &superblock) < 0 ||
	    superblock.state != LVWC_IMAGE_FORMATTED ||
	    (lvwc_count_dirty(job, &dirty) == 0 && dirty == 0))
		return 0;
	return lvwc_fail(
		job->ctx, -ENODEV,
		"the cache of %s lacks its PV %s, but the rest can be read. Bring that "
		"device back; if it is gone for good, deactivate the volume and run \"lvwc "
		"rescue --discard-cached-writes %s\" before you detach",
		job->volume, lvwc_lv_absent_pv(state->cachevol)->name, job->volume);
}

int lvwc_check_cache_present(struct lvwc_job *job)
{
	bool lost;
	int rc = lvwc_is_cache_lost(job, &lost);

	if (rc < 0 || !lost)
		return rc;
	return lvwc_fail(
		job->ctx, -ENODEV,
		"the cache of %s is on the missing PV %s, and may hold its newest data. "
		"Bring that device back; if it is gone for good, \"lvwc lvconvert --uncache "
		"--force %s\" gives that data up",
		job->volume, lvwc_lv_absent_pv(job->state.cachevol)->name, job->volume);
}
