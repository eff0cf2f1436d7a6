/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert/order.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "convert/tidy.h"
#include "device/sysfs.h"
#include "segment/layers.h"

int lvwc_check_cache_options(struct lvwc_ctx *ctx, const struct lvwc_change_options *options,
			     bool size_alone_will_do)
{
	bool devices = options->cachedevices && options->cachedevices[0];

	if (options->cachevol && (devices || options->cachesize || options->cachestripes))
		return lvwc_fail(ctx, -EINVAL,
				 "--cachevol names an LV as it is, so it does not go with "
				 "--cachedevice, --cachesize or --cachestripes");
	if (options->cachevol || devices || (size_alone_will_do && options->cachesize))
		return 0;
	return lvwc_fail(ctx, -EINVAL, "name the cache with --cachevol LV or --cachedevice PV%s",
			 size_alone_will_do ? ", or give its new size with --cachesize" : "");
}

struct pv_use {
	const struct lvwc_pv *pv;
	uint64_t sectors;
};

static int count_use(const struct lvwc_lv *lv, void *data)
{
	struct pv_use *use = data;
	const struct lvwc_segment *runs;
	size_t count = 0;
	int rc = lvwc_lv_is_linear_or_striped(lv) ? lvwc_lv_segments(lv, &runs, &count) : 0;

	for (size_t i = 0; rc == 0 && i < count; i++)
		for (size_t j = 0; j < runs[i].stripe_count; j++)
			if (runs[i].stripes[j].pv == use->pv)
				use->sectors += runs[i].length / runs[i].stripe_count;
	return rc;
}

static int add_source(struct lvwc_job *job, struct lvwc_order *order,
		      const struct lvwc_source *source)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->sources[i].device->number == source->device->number)
			return 0;
	if (order->count == LVWC_MAX_CACHE_DEVICES)
		return lvwc_fail(
			job->ctx, -E2BIG,
			"more than %d cache devices: make the LV with lvcreate, and name it "
			"with --cachevol",
			LVWC_MAX_CACHE_DEVICES);
	order->sources[order->count++] = *source;
	return 0;
}

int lvwc_order_add_pv(struct lvwc_job *job, struct lvwc_order *order, const struct lvwc_pv *pv)
{
	const struct lvwc_state *state = &job->state;
	struct pv_use use = { .pv = pv };
	int rc = state->cached ? lvwc_lv_walk(state->cachevol, count_use, &use) : 0;
	const struct lvwc_source source = {
		.device = pv->device,
		.pv = pv,
		.free_extents = lvwc_pv_free_extents(state->vg, pv),
		.reusable_extents = use.sectors / state->vg->extent_sectors,
		.all_extents = pv->pe_count,
	};

	if (rc == 0 && !pv->device)
		rc = lvwc_fail(job->ctx, -ENODEV, "the cache device %s is missing", pv->name);
	return rc < 0 ? rc : add_source(job, order, &source);
}

static int add_named(struct lvwc_job *job, struct lvwc_order *order, const char *name)
{
	const struct lvwc_vg *vg = job->state.vg;
	struct lvwc_source outside;
	struct stat node;
	bool is_tag = name[0] == '@';
	bool is_device = !is_tag && stat(name, &node) == 0 && S_ISBLK(node.st_mode);
	bool found = false;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < vg->pv_count; i++) {
		const struct lvwc_pv *pv = &vg->pvs[i];

		if (is_tag ? !lvwc_node_lists(pv->node, "tags", name + 1)
			   : !(is_device && pv->device && pv->device->number == node.st_rdev))
			continue;
		found = true;
		rc = lvwc_order_add_pv(job, order, pv);
	}
	if (found)
		return rc;
	if (is_tag)
		return lvwc_fail(job->ctx, -ENOENT, "no PV of %s has the tag %s", vg->name, name);
	rc = lvwc_outside_device(job, name, &outside);
	return rc < 0 ? rc : add_source(job, order, &outside);
}

int lvwc_order_read(struct lvwc_job *job, struct lvwc_order *order)
{
	const struct lvwc_change_options *options = &job->options;
	uint64_t extent_bytes = job->state.vg->extent_sectors * LVWC_SECTOR;
	int rc = 0;

	if (job->state.vg->on_images)
		return lvwc_fail(job->ctx, -EOPNOTSUPP,
				 "only lvm allocates extents, and it does not work on image files; "
				 "name an existing LV with --cachevol");
	for (size_t i = 0; rc == 0 && options->cachedevices && options->cachedevices[i]; i++)
		rc = add_named(job, order, options->cachedevices[i]);
	if (rc < 0)
		return rc;
	if (options->cachestripes)
		order->stripes = options->cachestripes;
	if (order->stripes > order->count)
		return lvwc_fail(job->ctx, -EINVAL,
				 "%u stripes need as many cache devices, not %zu", order->stripes,
				 order->count);
	order->extents = options->cachesize / extent_bytes;
	order->extents -= order->extents % LVWC_MAX(order->stripes, 1);
	if (options->cachesize && order->extents == 0)
		return lvwc_fail(job->ctx, -EINVAL, "--cachesize %s is below the smallest, %s",
				 lvwc_format_size(options->cachesize).text,
				 lvwc_format_size(extent_bytes * LVWC_MAX(order->stripes, 1)).text);
	return 0;
}

bool lvwc_order_matches(const struct lvwc_order *order, const struct lvwc_lv *lv)
{
	const struct lvwc_vg *vg = lv->vg;
	size_t used = 0;
	size_t used_and_named = 0;

	for (size_t i = 0; i < vg->pv_count; i++)
		used += lvwc_lv_uses_pv(lv, &vg->pvs[i]);
	for (size_t i = 0; i < order->count; i++)
		used_and_named += order->sources[i].pv && lvwc_lv_uses_pv(lv, order->sources[i].pv);
	if (used != used_and_named ||
	    (order->stripes && dm_config_find_int(lvwc_lv_first_segment(lv)->child, "stripe_count",
						  1) != (int)order->stripes))
		return false;
	if (order->extents)
		return lvwc_lv_sectors(lv) == order->extents * vg->extent_sectors;
	return used == (order->stripes > 1 ? order->stripes : order->count);
}

/* The most extents that the devices can give: a stripe cannot share a device with another. */
static uint64_t room(const struct lvwc_order *order, bool reusing)
{
	uint64_t extents[LVWC_MAX_CACHE_DEVICES];
	uint64_t total = 0;
	uint64_t widest = 0;

	for (size_t i = 0; i < order->count; i++) {
		const struct lvwc_source *source = &order->sources[i];

		extents[i] = source->free_extents + (reusing ? source->reusable_extents : 0);
		total += extents[i];
	}
	for (size_t i = 0; i < order->count; i++) {
		size_t as_large = 0;

		for (size_t j = 0; j < order->count; j++)
			as_large += extents[j] >= extents[i];
		if (as_large >= order->stripes)
			widest = LVWC_MAX(widest, extents[i]);
	}
	return order->stripes > 1 ? widest * order->stripes : total;
}

bool lvwc_order_fits(const struct lvwc_order *order, bool reusing)
{
	return order->extents && order->extents <= room(order, reusing);
}

int lvwc_order_fail_no_room(struct lvwc_job *job, const struct lvwc_order *order)
{
	uint64_t extent_bytes = job->state.vg->extent_sectors * LVWC_SECTOR;
	bool reusing = !lvwc_order_fits(order, true) && !job->options.keep_cachevol;

	return lvwc_fail(
		job->ctx, -ENOSPC,
		"%s%s has room for a cache of %s, not of %s; give a smaller --cachesize or "
		"more devices",
		order->sources[0].device->path, order->count > 1 ? ", with the others," : "",
		lvwc_format_size(room(order, reusing) * extent_bytes).text,
		lvwc_format_size(order->extents * extent_bytes).text);
}

static int take_whole(struct lvwc_job *job, struct lvwc_order *order)
{
	for (size_t i = 0; i < order->count; i++) {
		const struct lvwc_source *source = &order->sources[i];

		if (source->free_extents + source->reusable_extents < source->all_extents)
			return lvwc_fail(
				job->ctx, -EINVAL,
				"%s is partly in use; say how much of its free %s to take, "
				"with --cachesize",
				source->device->path,
				lvwc_format_size(source->free_extents * LVWC_SECTOR *
						 job->state.vg->extent_sectors)
					.text);
		lvwc_ask(job, "Use all of %s for the cache of %s?", source->device->path,
			 job->volume);
	}
	order->extents = room(order, true);
	return 0;
}

static bool is_taken(const struct lvwc_vg *vg, const char *name)
{
	return lvwc_vg_find_lv(vg, name) || lvwc_vg_find_lv(vg, lvwc_cachevol_name(name).text);
}

int lvwc_order_settle(struct lvwc_job *job, struct lvwc_order *order, struct lvwc_cachevol *out)
{
	const struct lvwc_vg *vg = job->state.vg;
	const char *base = job->state.named ? job->state.named->name : job->name.lv;
	bool dax = lvwc_device_is_dax(order->sources[0].device->number);
	int rc = order->extents ? 0 : take_whole(job, order);

	if (rc < 0)
		return rc;
	*out = (struct lvwc_cachevol){
		.sectors = order->extents * vg->extent_sectors,
		.devices = dm_pool_alloc(vg->pool, order->count * sizeof(void *)),
		.device_count = order->count,
		.mode = dax ? LVWC_MODE_PMEM : LVWC_MODE_SSD,
	};
	if (!out->devices)
		return lvwc_fail_memory(job->ctx);
	for (size_t i = 0; i < order->count; i++) {
		out->devices[i] = order->sources[i].device;
		if (lvwc_device_is_dax(out->devices[i]->number) != dax)
			return lvwc_fail(
				job->ctx, -EXDEV,
				"of %s and %s only one has DAX; a cache needs devices of one "
				"kind",
				out->devices[0]->path, out->devices[i]->path);
	}
	lvwc_format(out->name, sizeof(out->name), "%s_cache", base);
	for (unsigned number = 0; is_taken(vg, out->name); number++)
		lvwc_format(out->name, sizeof(out->name), "%s_cache%u", base, number);
	return lvwc_layers_check_cachevol_name(vg, out->name);
}

int lvwc_plan_order(struct lvwc_job *job, const struct lvwc_order *order,
		    const struct lvwc_cachevol *cachevol)
{
	struct lvwc_tag tag = lvwc_tag_for(job, LVWC_TAG_NEW);
	char extents[32];
	char stripes[16];
	const char *args[24 + 3 * LVWC_MAX_CACHE_DEVICES] = {
		"lvcreate", "--type",       "linear", "-an",   "-Zn",      "--readahead", "none",
		"-n",       cachevol->name, "-l",     extents, "--addtag", tag.text,
	};
	size_t count = 13;
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < order->count; i++)
		if (!order->sources[i].pv)
			rc = lvwc_plan_join(job, order->sources[i].device);
	lvwc_format(extents, sizeof(extents), "%" PRIu64, order->extents);
	lvwc_format(stripes, sizeof(stripes), "-i%u", order->stripes);
	if (order->stripes > 1) {
		args[2] = "striped";
		args[count++] = stripes;
	}
	if (job->options.alloc) {
		args[count++] = "--alloc";
		args[count++] = job->options.alloc;
	}
	for (size_t i = 0; order->tags[i]; i++) {
		args[count++] = "--addtag";
		args[count++] = order->tags[i];
	}
	args[count++] = job->state.vg->name;
	for (size_t i = 0; i < order->count; i++)
		args[count++] = order->sources[i].device->path;
	if (rc == 0)
		rc = lvwc_add_lvm(job, args);
	lvwc_last_step(job)->succeeded = &job->made_cachevol;
	return rc;
}
