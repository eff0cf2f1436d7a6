/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/status/findings.h"

#include <inttypes.h>
#include <string.h>

#include "core/text.h"
#include "report/status/array_above.h"
#include "report/status/array_words.h"
#include "system/device/sides.h"

/* Writers take each block as it is freed, so a full cache seldom shows exactly none free. */
#define FULL_FREE_FRACTION 200

static const struct {
	const char *code;
	enum lvwc_severity severity;
	bool remedy_suits_any; /* It does not take the cache for one of LVM's. */
} conditions[LVWC_CONDITION_COUNT] = {
	[LVWC_CONDITION_FLUSH_STUCK] = { "flush_stuck", LVWC_SEVERITY_CRITICAL, true },
	[LVWC_CONDITION_CACHE_LOST] = { "cache_device_lost", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_ORIGIN_LOST] = { "origin_device_lost", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_ERROR] = { "error", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_RUNS_TWICE] = { "runs_twice", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_PASS_STALLED] = { "pass_stalled", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_DIMM_FAILED] = { "dimm_failed", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_DIMM_UNARMED] = { "dimm_unarmed", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_BAD_BLOCKS] = { "bad_blocks", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_KERNEL_MISREADS] = { "kernel_misreads", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_KERNEL_LOSES_WRITES] = { "kernel_loses_writes", LVWC_SEVERITY_CRITICAL },
	[LVWC_CONDITION_FLUSHES_DROPPED] = { "flushes_dropped", LVWC_SEVERITY_CRITICAL, true },
	[LVWC_CONDITION_SIDE_LOST] = { "side_lost", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_SIDE_REBUILDING] = { "side_rebuilding", LVWC_SEVERITY_WARNING, true },
	[LVWC_CONDITION_MIRROR_DEGRADED] = { "mirror_degraded", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_ARRAY_DEGRADED] = { "array_degraded", LVWC_SEVERITY_WARNING, true },
	[LVWC_CONDITION_LEG_LOST] = { "leg_lost", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_DIMM_DEGRADED] = { "dimm_degraded", LVWC_SEVERITY_WARNING, true },
	[LVWC_CONDITION_VOLATILE] = { "volatile", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_HOLDS_RESUME_DEVICE] = { "holds_resume_device", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_HIBERNATION_UNGUARDED] = { "hibernation_unguarded", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_PLAINTEXT] = { "plaintext", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_SUSPENDED] = { "suspended", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_TABLE_LOADED] = { "table_loaded", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_DRAINING] = { "draining", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_FULL] = { "full", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_SSD_MODE] = { "pmem_in_ssd_mode", LVWC_SEVERITY_WARNING, true },
	[LVWC_CONDITION_ORIGIN_ON_CACHE_DEVICE] = { "origin_on_cache_device",
						    LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_CACHE_ON_ORIGIN_DISK] = { "cache_on_origin_disk", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_SIDES_NOT_APART] = { "sides_not_apart", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_SIDE_UNCACHED] = { "side_uncached", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_CACHING_OFF] = { "caching_off", LVWC_SEVERITY_WARNING, true },
	[LVWC_CONDITION_KERNEL_FAULT_ACCEPTED] = { "kernel_fault_accepted", LVWC_SEVERITY_WARNING },
	[LVWC_CONDITION_KERNEL_UNPROVEN] = { "kernel_unproven", LVWC_SEVERITY_WARNING, true },
};

static void find(struct lvwc_cache_status *cache, enum lvwc_condition condition, const char *text,
		 const char *remedy)
{
	if (cache->is_other && !conditions[condition].remedy_suits_any)
		remedy = "LVM did not make this cache, so see to it with dmsetup; once it is "
			 "removed, its blocks can be saved as lvwc-rescue(8) says";
	cache->findings[condition] =
		(struct lvwc_finding){ conditions[condition].severity, conditions[condition].code,
				       text, remedy };
}

static bool makes_writers_wait(const struct lvwc_cache_status *cache)
{
	const struct lvwc_status_line *line = &cache->facts.status;

	if (line->error)
		return false;
	/* In ssd mode, a write that finds no room is not counted, but waits for the origin. */
	if (cache->recent.counters[LVWC_COUNTER_WRITES_BLOCKED] > 0 || line->free_blocks == 0)
		return true;
	return line->free_blocks < line->total_blocks / FULL_FREE_FRACTION &&
	       line->counters[LVWC_COUNTER_WRITES_BLOCKED] > 0;
}

/* The kernel's faults that would call for the guard, if the cache is draining for any reason. */
static unsigned guarded_from(const struct lvwc_cache_status *cache)
{
	return cache->facts.draining && !cache->is_other
		       ? cache->exposure.as_stock & ~cache->exposure.accepted
		       : 0;
}

static void judge_hardware(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	const struct lvwc_cache_hardware *hardware = &cache->hardware;
	const struct lvwc_media *media = &hardware->media;
	const char *move = lvwc_pool_printf(
		pool,
		"move the cache to a device that \"lvwc devices\" lists, as lvwc-replace(8) says, "
		"or detach it with \"lvwc lvconvert --splitcache %s\"",
		cache->volume);
	char devices[LVWC_DEVICE_LIST_SIZE] = "";

	if (hardware->bad_sectors)
		lvwc_list_pvs_under(cache->cache_device, " and ", devices);

	if (hardware->failed_dimm)
		find(cache, LVWC_CONDITION_DIMM_FAILED,
		     lvwc_pool_printf(pool, "the NVDIMM %s under the cache is failing",
				      hardware->failed_dimm),
		     move);
	if (hardware->bad_sectors)
		find(cache, LVWC_CONDITION_BAD_BLOCKS,
		     lvwc_pool_printf(pool, "the cache lies on %" PRIu64 " bad block%s of %s",
				      hardware->bad_sectors, hardware->bad_sectors == 1 ? "" : "s",
				      devices),
		     move);
	if (hardware->degraded_dimm)
		find(cache, LVWC_CONDITION_DIMM_DEGRADED,
		     lvwc_pool_printf(pool, "the NVDIMM %s under the cache asks for maintenance",
				      hardware->degraded_dimm),
		     "\"lvwc devices\" shows what it reports");
	if (media->volatile_why[0])
		find(cache, media->unarmed ? LVWC_CONDITION_DIMM_UNARMED : LVWC_CONDITION_VOLATILE,
		     lvwc_pool_printf(pool,
				      "the cache is on %s, so a power cut would lose its data",
				      media->volatile_why),
		     move);
	/* A mirror over fsdax namespaces gives up pmem mode on purpose, and is not listed. */
	if (media->namespace_name[0] && (media->slow_mode[0] || media->dax) &&
	    cache->facts.mode == LVWC_MODE_SSD && !guarded_from(cache))
		find(cache, LVWC_CONDITION_SSD_MODE,
		     lvwc_pool_printf(pool,
				      "the persistent memory of %s runs in the slower ssd mode",
				      media->namespace_name),
		     "pmem mode needs an fsdax namespace: \"lvwc devices\" shows how to make one");
}

static void judge_mirror(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	const struct lvwc_cache_hardware *hardware = &cache->hardware;
	char devices[LVWC_DEVICE_LIST_SIZE] = "";

	for (unsigned i = 0; i < hardware->failed_legs; i++)
		lvwc_append(devices, sizeof(devices), " --cachedevice DEVICE");
	if (hardware->failed_legs)
		find(cache, LVWC_CONDITION_MIRROR_DEGRADED,
		     lvwc_pool_printf(pool, "the cache's mirror has lost %u of its %u legs%s%s%s",
				      hardware->failed_legs, hardware->legs,
				      hardware->failed_pvs[0] ? ", because " : "",
				      hardware->failed_pvs,
				      hardware->failed_pvs[0] ? " has failed" : ""),
		     lvwc_pool_printf(
			     pool,
			     "no data is lost, but stock LVM may refuse the volume at the "
			     "next boot; with a new device, \"lvwc replace%s%s %s\" mends it",
			     devices, hardware->has_leg_on_partition ? " --partition" : "",
			     cache->volume));
	else if (hardware->rebuilding_pvs[0])
		find(cache, LVWC_CONDITION_MIRROR_DEGRADED,
		     lvwc_pool_printf(pool, "the cache's leg on %s is being rebuilt",
				      hardware->rebuilding_pvs),
		     "it is no copy until that has ended, so keep the other legs in place");
}

static void judge_fault(struct lvwc_cache_status *cache, enum lvwc_fault fault,
			struct dm_pool *pool)
{
	const struct lvwc_exposure *exposure = &cache->exposure;
	const struct lvwc_fault_verdict *verdict = &exposure->verdicts[fault];
	const char *words = dm_pool_strdup(pool, lvwc_fault_describe(fault, verdict).text);
	const bool is_draining = cache->facts.draining;
	const unsigned bit = LVWC_FAULT_BIT(fault);

	if (guarded_from(cache) & bit)
		find(cache, LVWC_CONDITION_CACHING_OFF,
		     lvwc_pool_printf(pool, "caching is off, because %s", words),
		     "to have it back, " LVWC_KERNEL_REMEDY);
	if (!(exposure->running & bit) || (is_draining && !lvwc_used_blocks(&cache->facts.status)))
		return;
	if (exposure->accepted & bit)
		find(cache, LVWC_CONDITION_KERNEL_FAULT_ACCEPTED,
		     lvwc_pool_printf(pool, "%s, and --force has accepted that", words),
		     LVWC_KERNEL_REMEDY);
	else if (cache->is_other && verdict->is != LVWC_FAULT_PRESENT)
		find(cache, LVWC_CONDITION_KERNEL_UNPROVEN, words,
		     "name such a device to \"lvwc guard --probe\"");
	else
		find(cache,
		     fault == LVWC_FAULT_MISREADS ? LVWC_CONDITION_KERNEL_MISREADS
						  : LVWC_CONDITION_KERNEL_LOSES_WRITES,
		     words,
		     is_draining && cache->facts.mode == LVWC_MODE_SSD
			     ? "that ends once the cache has emptied, which it is doing"
			     : lvwc_pool_printf(
				       pool,
				       "\"lvwc guard %s\" makes it safe; then " LVWC_KERNEL_REMEDY,
				       cache->volume));
}

static void judge_stack(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	const struct lvwc_cache_hardware *hardware = &cache->hardware;
	const char *disk = hardware->shared_disk;

	if (hardware->degraded_array[0])
		find(cache, LVWC_CONDITION_ARRAY_DEGRADED,
		     lvwc_pool_printf(pool, "the array %s under the cache is degraded",
				      hardware->degraded_array),
		     lvwc_pool_printf(pool, "\"mdadm --detail %s\" names the device to replace",
				      hardware->degraded_array));
	if (disk[0] && hardware->origin_has_own_disk)
		find(cache, LVWC_CONDITION_ORIGIN_ON_CACHE_DEVICE,
		     lvwc_pool_printf(pool, "part of the origin lies on the cache's device, %s",
				      disk),
		     lvwc_pool_printf(
			     pool,
			     "that part would be lost with the device; run \"lvwc lvconvert "
			     "--splitcache %s\", move the part with pvmove -n, and attach again",
			     cache->volume));
	else if (disk[0])
		find(cache, LVWC_CONDITION_CACHE_ON_ORIGIN_DISK,
		     lvwc_pool_printf(
			     pool,
			     "the cache is on its origin's disk, %s, which takes each write "
			     "twice",
			     disk),
		     lvwc_pool_printf(pool,
				      "move the cache as lvwc-replace(8) says, or detach it with "
				      "\"lvwc lvconvert --splitcache %s\"",
				      cache->volume));
}

static void judge_hibernation_and_encryption(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	const struct lvwc_hibernation *hibernation = &cache->hardware.hibernation;
	const char *detach = lvwc_pool_printf(pool,
					      "do not hibernate; boot with nohibernate, or run "
					      "\"lvwc lvconvert --splitcache %s\"",
					      cache->volume);

	if (hibernation->held[0])
		find(cache, LVWC_CONDITION_HOLDS_RESUME_DEVICE,
		     lvwc_pool_printf(pool,
				      "the volume holds the resume device, %s, so hibernating "
				      "would corrupt it",
				      hibernation->held),
		     detach);
	else if (hibernation->unguarded[0] && cache->facts.mode == LVWC_MODE_SSD)
		find(cache, LVWC_CONDITION_HIBERNATION_UNGUARDED,
		     "nothing empties the cache before hibernation, so it would lose writes "
		     "afterwards",
		     detach);
	if (cache->hardware.holds_plaintext)
		find(cache, LVWC_CONDITION_PLAINTEXT,
		     "the origin is encrypted, but the cache holds its data in the clear",
		     lvwc_pool_printf(
			     pool,
			     "move the cache to a PV inside LUKS as lvwc-replace(8) says, or run "
			     "\"lvwc lvconvert --splitcache %s\"; either zeroes the old cachevol",
			     cache->volume));
}

/* Gives whether that side is out of reach. */
static bool judge_outage(struct lvwc_cache_status *cache, enum lvwc_side side, struct dm_pool *pool)
{
	const struct lvwc_outage *outage = &cache->hardware.outages[side];
	const bool is_cache = side == LVWC_SIDE_CACHE;
	/* The kernel goes on using the addresses of memory that it has unmapped. */
	const char *first = is_cache && cache->facts.mode == LVWC_MODE_PMEM
				    ? "stop all use of the volume, which can crash the kernel; "
				    : "";

	if (outage->is_dead)
		find(cache, is_cache ? LVWC_CONDITION_CACHE_LOST : LVWC_CONDITION_ORIGIN_LOST,
		     lvwc_pool_printf(pool, "the %s is out of reach, because %s",
				      is_cache ? "cache" : "origin", outage->words),
		     lvwc_pool_printf(pool, "%s%s", first,
				      lvwc_way_out_of_outage(side, cache->volume).text));
	return outage->is_dead;
}

static void judge_lost_legs(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	char text[LVWC_MESSAGE_SIZE] = "";

	for (enum lvwc_side side = LVWC_SIDE_ORIGIN; side <= LVWC_SIDE_CACHE; side++) {
		const struct lvwc_outage *outage = &cache->hardware.outages[side];

		if (outage->count && !outage->is_dead)
			lvwc_append(text, sizeof(text), "%sthe %s has lost redundancy, because %s",
				    text[0] ? ", and " : "",
				    side == LVWC_SIDE_CACHE ? "cache" : "origin", outage->words);
	}
	if (text[0])
		find(cache, LVWC_CONDITION_LEG_LOST, dm_pool_strdup(pool, text),
		     lvwc_pool_printf(
			     pool,
			     "no data is lost; replace that device, or bring it back. "
			     "\"lvwc lvchange --refresh %s\" takes back a leg of LVM's RAID",
			     cache->volume));
}

/* A side that has failed is rebuilt from the array, which changes the way out of its failure. */
static void judge_lost_side(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	static const enum lvwc_condition failures[] = { LVWC_CONDITION_CACHE_LOST,
							LVWC_CONDITION_ORIGIN_LOST,
							LVWC_CONDITION_ERROR };
	const struct lvwc_array_above *array = &cache->hardware.array;
	const bool can_crash = cache->findings[LVWC_CONDITION_CACHE_LOST].text &&
			       cache->facts.mode == LVWC_MODE_PMEM;
	struct lvwc_array_words words;

	lvwc_word_lost_side(cache, &words);
	for (size_t i = 0; array->survives && !cache->flush_stuck && i < LVWC_COUNT(failures);
	     i++) {
		const char *text = cache->findings[failures[i]].text;

		if (!text)
			continue;
		find(cache, failures[i], text,
		     lvwc_pool_printf(
			     pool, "the array %s has all the data%s %s", array->path,
			     can_crash ? ", but its next I/O here can crash the kernel. At once,"
				       : ";",
			     words.remedy));
		return;
	}
	find(cache, LVWC_CONDITION_SIDE_LOST, dm_pool_strdup(pool, words.text),
	     dm_pool_strdup(pool, words.remedy));
}

static bool commits_every_write(const struct lvwc_cache_facts *facts)
{
	const struct lvwc_settings *settings = &facts->settings;

	return facts->mode == LVWC_MODE_PMEM && !facts->draining &&
	       !settings->given[LVWC_SETTING_METADATA_ONLY] &&
	       settings->given[LVWC_SETTING_AUTOCOMMIT_BLOCKS] &&
	       settings->value[LVWC_SETTING_AUTOCOMMIT_BLOCKS] <= 1;
}

static void judge_array_above(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	const struct lvwc_array_above *array = &cache->hardware.array;
	struct lvwc_array_words words;

	if (array->drops_flushes &&
	    (!commits_every_write(&cache->facts) || array->uncached.path[0]))
		find(cache, LVWC_CONDITION_FLUSHES_DROPPED,
		     lvwc_pool_printf(pool,
				      "the array %s above is set to write through, so it passes no "
				      "flush on, and a power cut would lose synced writes",
				      array->path),
		     lvwc_pool_printf(
			     pool,
			     "run \"echo write back >/sys/block/%s/queue/write_cache\", and "
			     "reload any mapping that lies on the array",
			     basename(array->path)));
	if (lvwc_array_lacks_side(array)) {
		judge_lost_side(cache, pool);
	} else if (array->rebuilding[0]) {
		find(cache, LVWC_CONDITION_SIDE_REBUILDING,
		     lvwc_pool_printf(pool, "the array %s above is rebuilding %s, and is %u%% done",
				      array->path, array->rebuilding, array->rebuilt_percent),
		     lvwc_pool_printf(pool, "\"mdadm --wait %s\" ends when it is redundant again",
				      array->path));
	} else if (array->uncached.path[0]) {
		lvwc_word_uncached_side(cache, &words);
		find(cache, LVWC_CONDITION_SIDE_UNCACHED, dm_pool_strdup(pool, words.text),
		     dm_pool_strdup(pool, words.remedy));
	}
	if (array->shared[0])
		find(cache, LVWC_CONDITION_SIDES_NOT_APART,
		     lvwc_pool_printf(
			     pool,
			     "another side of the array %s above depends on %s too, so one "
			     "lost device can stop both",
			     array->path, array->shared),
		     "give each side its own disk, cache device and volume group: lvwc-replace(8) "
		     "moves a cache, and vgsplit(8) a volume with its PVs");
}

bool lvwc_cache_status_judge(struct lvwc_cache_status *cache, struct dm_pool *pool)
{
	const char *volume = cache->volume;
	const char *failed = cache->failed_device;
	char origin[LVWC_DEVICE_LIST_SIZE] = "";
	bool is_cut_off = judge_outage(cache, LVWC_SIDE_CACHE, pool);
	const struct lvwc_finding *gravest;

	is_cut_off |= judge_outage(cache, LVWC_SIDE_ORIGIN, pool);
	judge_lost_legs(cache, pool);
	if (cache->pass_stalled)
		lvwc_list_pvs_under(cache->origin_device, " or ", origin);
	if (cache->flush_stuck)
		find(cache, LVWC_CONDITION_FLUSH_STUCK,
		     "the kernel's flush has not ended after a write error, and may be stuck",
		     LVWC_STUCK_REMEDY);
	if (cache->facts.status.error)
		find(cache, LVWC_CONDITION_ERROR,
		     lvwc_pool_printf(pool,
				      "the cache met an I/O error on %s, and refuses all writes",
				      failed),
		     is_cut_off ? "this ends once the device that is out of reach is taken back"
		     : cache->flush_stuck
			     ? "its data is kept; repair that device before the reboot"
			     : lvwc_pool_printf(pool,
						"its data is kept; repair that device, then run "
						"\"lvwc lvchange --refresh %s\"",
						volume));
	if (cache->runs_twice)
		find(cache, LVWC_CONDITION_RUNS_TWICE,
		     "two mappings run this cache at once, and may overwrite each other's blocks",
		     lvwc_pool_printf(
			     pool,
			     "remove the snapshot of %s that was taken last, or see lvwc-health(8)",
			     volume));
	if (cache->pass_stalled && !cache->flush_stuck)
		find(cache, LVWC_CONDITION_PASS_STALLED,
		     lvwc_pool_printf(
			     pool, "a sorted pass has stalled on %s, and has given up LVM's lock",
			     origin),
		     "look at that disk; until the pass ends, do not refresh, resize or snapshot "
		     "the volume with lvm, which would hold all its I/O");
	if ((cache->suspended || cache->table_loaded) && !cache->flush_stuck)
		find(cache,
		     cache->suspended ? LVWC_CONDITION_SUSPENDED : LVWC_CONDITION_TABLE_LOADED,
		     cache->suspended ? "the volume is suspended, so its I/O waits"
				      : "a second table is loaded, which stock LVM would make live",
		     lvwc_pool_printf(
			     pool,
			     "if no command is at work on it, run \"lvwc lvchange --refresh %s\"",
			     volume));
	if (cache->facts.draining && !guarded_from(cache))
		find(cache, LVWC_CONDITION_DRAINING, "the cache is draining and takes no new data",
		     lvwc_pool_printf(
			     pool,
			     "finish with \"lvwc lvconvert --splitcache %s\", or cache again "
			     "with \"lvwc lvchange --cachesettings cleaner=0 %s\"",
			     volume, volume));
	if (makes_writers_wait(cache))
		find(cache, LVWC_CONDITION_FULL,
		     "the cache is full, so writers wait for the origin",
		     lvwc_pool_printf(pool, "\"lvwc advise %s\" tells what would help", volume));
	judge_hardware(cache, pool);
	judge_mirror(cache, pool);
	judge_stack(cache, pool);
	judge_array_above(cache, pool);
	judge_hibernation_and_encryption(cache, pool);
	lvwc_foreach_fault(fault, ~0U)
		judge_fault(cache, fault, pool);
	gravest = lvwc_cache_status_finding(cache, 0);
	cache->facts.health = gravest                             ? gravest->code
			      : cache->hardware.media.unmonitored ? "unknown"
								  : "ok";
	for (size_t i = 0; i < LVWC_CONDITION_COUNT; i++)
		if (cache->findings[i].code &&
		    (!cache->findings[i].text || !cache->findings[i].remedy))
			return false;
	return true;
}

const char *lvwc_condition_code(enum lvwc_condition condition)
{
	return conditions[condition].code;
}

const struct lvwc_finding *lvwc_cache_status_finding(const struct lvwc_cache_status *cache,
						     size_t index)
{
	for (size_t i = 0; i < LVWC_CONDITION_COUNT; i++)
		if (cache->findings[i].text && index-- == 0)
			return &cache->findings[i];
	return NULL;
}
