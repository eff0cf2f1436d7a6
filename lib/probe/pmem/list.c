/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the namespaces, regions and DIMMs as libndctl describes them. */
#include <json.h>
#include <ndctl/libndctl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/files.h"
#include "probe/pmem/problems.h"
#include "probe/pmem/ssds.h"
#include "probe/pmem/users.h"
#include "system/device/bad_sectors.h"
#include "system/device/media.h"
#include "system/device/stack.h"

static enum lvwc_pmem_health health_of(unsigned bits)
{
	if (bits & ND_SMART_FATAL_HEALTH)
		return LVWC_PMEM_FATAL;
	if (bits & ND_SMART_CRITICAL_HEALTH)
		return LVWC_PMEM_CRITICAL;
	return bits & ND_SMART_NON_CRITICAL_HEALTH ? LVWC_PMEM_NON_CRITICAL : LVWC_PMEM_OK;
}

static void read_smart(struct ndctl_dimm *source, struct lvwc_dimm *dimm)
{
	struct ndctl_cmd *command = ndctl_dimm_cmd_new_smart(source);
	unsigned valid;

	if (!command)
		return;
	valid = ndctl_cmd_submit_xlat(command) < 0 ? 0 : ndctl_cmd_smart_get_flags(command);
	if (valid == UINT_MAX) /* This is how the getter fails. */
		valid = 0;
	if (valid & ND_SMART_HEALTH_VALID)
		dimm->health = health_of(ndctl_cmd_smart_get_health(command));
	if (valid & ND_SMART_USED_VALID)
		dimm->life_used_percent = (int)ndctl_cmd_smart_get_life_used(command);
	if (valid & ND_SMART_SPARES_VALID)
		dimm->spares_percent = (int)ndctl_cmd_smart_get_spares(command);
	if (valid & ND_SMART_SHUTDOWN_COUNT_VALID)
		dimm->dirty_shutdowns = ndctl_cmd_smart_get_shutdown_count(command);
	ndctl_cmd_unref(command);
}

static const char *copy_name(struct lvwc_pmem_list *list, const char *name)
{
	return name && name[0] ? lvwc_pmem_text(list, "%s", name) : NULL;
}

static const struct lvwc_dimm *describe_dimm(struct lvwc_pmem_list *list, struct ndctl_dimm *source)
{
	const struct {
		const char *name;
		bool failed;
	} flags[] = {
		{ "save", ndctl_dimm_failed_save(source) },
		{ "restore", ndctl_dimm_failed_restore(source) },
		{ "flush", ndctl_dimm_failed_flush(source) },
		{ "map", ndctl_dimm_failed_map(source) },
	};
	struct lvwc_dimm *dimm = lvwc_pmem_alloc(list, sizeof(*dimm));
	long long shutdowns = ndctl_dimm_get_dirty_shutdown(source);

	if (!dimm)
		return NULL;
	*dimm = (struct lvwc_dimm){
		.name = copy_name(list, ndctl_dimm_get_devname(source)),
		.id = copy_name(list, ndctl_dimm_get_unique_id(source)),
		.health = LVWC_PMEM_UNKNOWN,
		.unarmed = ndctl_dimm_failed_arm(source),
		.failures = lvwc_pmem_extend(list, NULL, NULL),
		.life_used_percent = -1,
		.spares_percent = -1,
		.dirty_shutdowns = LVWC_MAX(shutdowns, -1),
	};
	read_smart(source, dimm);
	for (size_t i = 0; i < LVWC_COUNT(flags); i++)
		if (flags[i].failed)
			dimm->failures = lvwc_pmem_extend(list, dimm->failures, flags[i].name);
	if (dimm->unarmed || (dimm->failures && dimm->failures[0]))
		dimm->health = LVWC_MAX(dimm->health, LVWC_PMEM_CRITICAL);
	return dimm;
}

static const char *domain_name(enum ndctl_persistence_domain domain)
{
	if (domain == PERSISTENCE_CPU_CACHE)
		return "cpu_cache";
	if (domain == PERSISTENCE_MEM_CTRL)
		return "memory_controller";
	return domain == PERSISTENCE_NONE ? "none" : NULL;
}

/* Returns the facts that all namespaces of the region share. */
static struct lvwc_pmem describe_region(struct lvwc_pmem_list *list, struct ndctl_region *region)
{
	unsigned long long size = ndctl_region_get_size(region);
	int node = ndctl_region_get_numa_node(region);
	struct lvwc_pmem facts = {
		.region = copy_name(list, ndctl_region_get_devname(region)),
		.enabled = ndctl_region_is_enabled(region),
		.size_bytes = size > INT64_MAX ? -1 : (int64_t)size,
		.numa_node = LVWC_MAX(node, -1),
		.persistence_domain = domain_name(ndctl_region_get_persistence_domain(region)),
		.bad_blocks = -1,
		.health = ndctl_region_get_first_dimm(region) ? LVWC_PMEM_OK : LVWC_PMEM_UNKNOWN,
		.dimms = lvwc_pmem_extend(list, NULL, NULL),
	};
	struct ndctl_dimm *source;

	facts.name = facts.region;
	ndctl_dimm_foreach_in_region(region, source) {
		const struct lvwc_dimm *dimm = describe_dimm(list, source);

		if (!dimm)
			break;
		facts.dimms = lvwc_pmem_extend(list, facts.dimms, dimm);
		facts.health = LVWC_MAX(facts.health, dimm->health);
		facts.unarmed |= dimm->unarmed;
	}
	return facts;
}

static const char *mode_name(enum ndctl_namespace_mode mode)
{
	static const char *const names[] = {
		[NDCTL_NS_MODE_FSDAX] = "fsdax",
		[NDCTL_NS_MODE_SECTOR] = "sector",
		[NDCTL_NS_MODE_RAW] = "raw",
		[NDCTL_NS_MODE_DEVDAX] = "devdax",
	};

	return (size_t)mode < LVWC_COUNT(names) ? names[mode] : NULL;
}

/* Sector and devdax namespaces keep no list of their own: take their share of the region's. */
static int64_t bad_blocks_by_region(struct ndctl_namespace *space)
{
	struct ndctl_region *region = ndctl_namespace_get_region(space);
	unsigned long long region_at = ndctl_region_get_resource(region);
	unsigned long long space_at = ndctl_namespace_get_resource(space);
	uint64_t first = (space_at - region_at) / LVWC_SECTOR;
	uint64_t end = first + ndctl_namespace_get_size(space) / LVWC_SECTOR;
	const struct badblock *bad;
	int64_t count = 0;

	if (region_at == ULLONG_MAX || space_at == ULLONG_MAX) /* Only root may read them. */
		return -1;
	ndctl_region_badblock_foreach(region, bad) {
		uint64_t from = LVWC_MAX(bad->offset, first);
		uint64_t to = LVWC_MIN(bad->offset + bad->len, end);

		if (from < to)
			count += (int64_t)(to - from);
	}
	return count;
}

static void describe_disk(struct lvwc_pmem_list *list, const char *disk, struct lvwc_pmem *facts)
{
	struct lvwc_media media;

	facts->number = lvwc_stack_read_number(lvwc_path("/sys/block/%s/dev", disk).text);
	if (!facts->number)
		return;
	facts->device = lvwc_pmem_text(list, "/dev/%s", disk);
	if (lvwc_probe_media(list->ctx, facts->number, &media) == 0)
		facts->volatile_why = copy_name(list, media.volatile_why);
}

static void describe_namespace(struct lvwc_pmem_list *list, struct ndctl_namespace *space,
			       struct lvwc_pmem *facts)
{
	struct ndctl_pfn *pfn = ndctl_namespace_get_pfn(space);
	struct ndctl_btt *btt = ndctl_namespace_get_btt(space);
	struct ndctl_dax *dax = ndctl_namespace_get_dax(space);
	unsigned long long size = ndctl_namespace_get_size(space);
	int node = ndctl_namespace_get_numa_node(space);
	const char *disk = NULL;

	facts->name = copy_name(list, ndctl_namespace_get_devname(space));
	facts->enabled = ndctl_namespace_is_active(space);
	if (node >= 0)
		facts->numa_node = node;
	facts->size_bytes = (int64_t)size;
	/* A disabled namespace reads as raw, whatever it holds. */
	if (!facts->enabled)
		return;

	facts->mode = mode_name(ndctl_namespace_get_mode(space));
	if (pfn) {
		size = ndctl_pfn_get_size(pfn);
		disk = ndctl_pfn_get_block_device(pfn);
	} else if (btt) {
		size = ndctl_btt_get_size(btt);
		disk = ndctl_btt_get_block_device(btt);
	} else if (dax) {
		size = ndctl_dax_get_size(dax);
	} else {
		disk = ndctl_namespace_get_block_device(space);
	}
	facts->size_bytes = size > INT64_MAX ? -1 : (int64_t)size;
	if (disk && disk[0])
		describe_disk(list, disk, facts);
	if (btt || dax)
		facts->bad_blocks = bad_blocks_by_region(space);
	else if (facts->number)
		facts->bad_blocks = (int64_t)lvwc_probe_bad_sectors(facts->number, 0, UINT64_MAX);
}

static void add_region(struct lvwc_pmem_list *list, struct ndctl_region *region)
{
	const struct lvwc_pmem common = describe_region(list, region);
	struct ndctl_namespace *space;
	const size_t count_before = list->count;

	ndctl_namespace_foreach(region, space) {
		unsigned long long size = ndctl_namespace_get_size(space);
		struct lvwc_pmem facts = common;

		if (size == 0 || size == ULLONG_MAX) /* It is only a seed for the next one. */
			continue;
		describe_namespace(list, space, &facts);
		lvwc_pmem_add(list, &facts);
	}
	if (list->count == count_before)
		lvwc_pmem_add(list, &common);
}

static int enumerate(struct lvwc_pmem_list *list)
{
	struct ndctl_region *region;
	struct ndctl_ctx *ndctl;
	struct ndctl_bus *bus;
	int rc;

	if (access("/sys/class/nd", F_OK) < 0)
		return 0;
	rc = ndctl_new(&ndctl);
	if (rc < 0)
		return lvwc_fail(list->ctx, -EIO, "libndctl cannot start: %s", strerror(-rc));
	ndctl_set_log_priority(ndctl, 0); /* It would print its errors otherwise. */
	ndctl_bus_foreach(ndctl, bus)
		ndctl_region_foreach(bus, region)
			add_region(list, region);
	ndctl_unref(ndctl);
	return 0;
}

static int fill(struct lvwc_pmem_list *list)
{
	list->pool = dm_pool_create("pmem", 4096);
	if (!list->pool || !(list->devices = lvwc_pmem_extend(list, NULL, NULL)))
		return lvwc_fail_memory(list->ctx);
	LVWC_TRY(enumerate(list));
	if (list->with_ssds)
		lvwc_add_disks(list);
	if (!list->out_of_memory && list->may_read)
		lvwc_pmem_find_users(list);
	for (size_t i = 0; i < list->count && !list->out_of_memory; i++) {
		if (lvwc_is_plain_disk(list->devices[i]))
			continue;
		lvwc_pmem_diagnose(list, list->devices[i]);
		if (list->with_ssds)
			lvwc_find_vacancies(list, list->devices[i]);
	}
	if (!list->out_of_memory)
		lvwc_drop_idle_disks(list);
	return list->out_of_memory ? lvwc_fail_memory(list->ctx) : 0;
}

int lvwc_pmem_list(struct lvwc_ctx *ctx, unsigned flags, struct lvwc_pmem_list **out)
{
	struct lvwc_pmem_list *list;
	int rc;

	if (flags & ~(LVWC_PMEM_USERS | LVWC_PMEM_SSDS))
		return lvwc_fail(ctx, -EINVAL, "unknown flags %#x for the list of pmem", flags);
	list = calloc(1, sizeof(*list));
	if (!list)
		return lvwc_fail_memory(ctx);
	list->ctx = ctx;
	list->may_read = flags != 0;
	list->with_ssds = flags & LVWC_PMEM_SSDS;
	rc = fill(list);
	if (rc < 0)
		lvwc_pmem_list_free(list);
	else
		*out = list;
	return rc;
}

void lvwc_pmem_list_free(struct lvwc_pmem_list *list)
{
	if (!list)
		return;
	json_object_put(list->json);
	lvwc_pool_release(&list->pool);
	free(list);
}

const struct lvwc_pmem *lvwc_pmem_get(const struct lvwc_pmem_list *list, size_t index)
{
	return index < list->count ? list->devices[index] : NULL;
}
