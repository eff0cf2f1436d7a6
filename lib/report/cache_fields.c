/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/cache_fields.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

#include "dm/flush_pass.h"
#include "dm/query.h"
#include "dm/run_flags.h"
#include "system/device/sysfs.h"

enum figure {
	BLOCK_SIZE,
	TOTAL,
	FREE,
	USED,
	USED_BYTES,
	WRITEBACK,
	ERROR,
	PASS_RUNNING,
	PASSES,
	USED_PERCENT,
	WRITE_HITS,
	CACHEVOL_BYTES,
	HEALTH_KNOWN,
	ARRAY_SIDES,
	ARRAY_WHOLE_SIDES
};

enum text {
	MODE,
	HEALTH,
	LOST_DEVICES,
	ARRAY
};

static bool get_text(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	const struct lvwc_cache_facts *cache = row->cache;

	if (cache && index == MODE)
		value->text = lvwc_mode_name(cache->mode);
	else if (cache && index == ARRAY)
		value->text = cache->array.path[0] ? cache->array.path : NULL;
	else if (cache && cache->health)
		value->text = index == HEALTH ? cache->health : cache->lost_devices;
	return value->text != NULL;
}

static bool get_figure(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	const struct lvwc_cache_facts *cache = row->cache;

	if (!cache)
		return false;

	const struct lvwc_status_line *status = &cache->status;
	const uint64_t used = lvwc_used_blocks(status);
	const bool runs = cache->running;
	const struct {
		bool is_known;
		uint64_t number;
	} figures[] = {
		[BLOCK_SIZE] = { true, cache->settings.block_size },
		[TOTAL] = { runs, status->total_blocks },
		[FREE] = { runs, status->free_blocks },
		[USED] = { runs, used },
		[USED_BYTES] = { runs, used * cache->settings.block_size },
		[WRITEBACK] = { runs, status->writeback_blocks },
		[ERROR] = { runs, status->error != 0 },
		[PASS_RUNNING] = { runs, cache->pass_running },
		[PASSES] = { runs, cache->passes },
		/* It is rounded up, so that only an empty cache has 0. */
		[USED_PERCENT] = { runs, used ? (100 * used - 1) / status->total_blocks + 1 : 0 },
		[WRITE_HITS] = { runs && status->counter_count > LVWC_COUNTER_WRITES_ALLOCATED,
				 lvwc_write_hits(status->counters, cache->mode) },
		[CACHEVOL_BYTES] = { cache->cachevol_bytes != 0, cache->cachevol_bytes },
		[HEALTH_KNOWN] = { cache->health != NULL, !cache->health_unknown },
		[ARRAY_SIDES] = { cache->array.sides != 0, cache->array.sides },
		[ARRAY_WHOLE_SIDES] = { cache->array.sides != 0, cache->array.whole_sides },
	};

	value->number = figures[index].number;
	return figures[index].is_known;
}

static bool get_counter(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	if (!row->cache || !row->cache->running || index >= row->cache->status.counter_count)
		return false;
	value->number = row->cache->status.counters[index];
	return true;
}

static bool get_setting(const struct lvwc_row *row, unsigned index, struct lvwc_value *value)
{
	if (!row->cache)
		return false;
	/* The cleaner can also be turned on by a message, which no table shows. */
	if (index == LVWC_SETTING_CLEANER && row->cache->draining) {
		value->number = 1;
		return true;
	}
	return lvwc_setting_effective(&row->cache->settings, index, row->cache->mode,
				      &value->number);
}

/* clang-format off */
#define FIELD(key, title, getter, which, text, ...)                                                \
	{                                                                                          \
		.id = LVWC_FIELD_PREFIX key, .heading = title, .get = (getter), .index = (which),  \
		.help = (text), __VA_ARGS__                                                        \
	}
/* clang-format on */
#define COUNTER(key, title, which, counted, name, text)                                            \
	FIELD(key, title, get_counter, LVWC_COUNTER_##which, text, .unit = LVWC_FIELD_##counted,   \
	      .metric = "lvwc_" name "_total")

#define FIRST_SETTING 8 /* how many rows come before the settings */
#define SETTING(id) (FIRST_SETTING + LVWC_SETTING_##id)

/* A new field goes last, so that the columns of writecache_all keep their places. */
static struct lvwc_field fields[] = {
	FIELD("mode", "Mode", get_text, MODE, "How the kernel uses the cache device: pmem or ssd",
	      .type = LVWC_FIELD_TEXT),
	FIELD("block_size", "BlockSize", get_figure, BLOCK_SIZE, "Bytes in a cache block",
	      .in_stock = true, .metric = "lvwc_block_size_bytes"),
	FIELD("total_blocks", "TotalBlocks", get_figure, TOTAL, "Capacity of the cache",
	      .in_stock = true, .unit = LVWC_FIELD_BLOCKS, .metric = "lvwc_size_bytes"),
	FIELD("free_blocks", "FreeBlocks", get_figure, FREE, "Room left in the cache",
	      .in_stock = true, .unit = LVWC_FIELD_BLOCKS),
	FIELD("used_blocks", "UsedBlocks", get_figure, USED, "Data that exists only in the cache",
	      .unit = LVWC_FIELD_BLOCKS, .metric = "lvwc_used_bytes"),
	FIELD("used_size", "UsedSize", get_figure, USED_BYTES, "The used blocks, as a size",
	      .type = LVWC_FIELD_SIZE),
	FIELD("writeback_blocks", "WritebackBlocks", get_figure, WRITEBACK,
	      "Data on its way to the origin", .in_stock = true, .unit = LVWC_FIELD_BLOCKS,
	      .metric = "lvwc_writeback_bytes"),
	FIELD("error", "Error", get_figure, ERROR, "1 when the cache has failed and refuses writes",
	      .in_stock = true, .type = LVWC_FIELD_FLAG, .metric = "lvwc_error"),

	/* Each setting has a row, which is filled in from the table of settings. */
	[SETTING(HIGH_WATERMARK)] = { .heading = "High%",
				      .unit = LVWC_FIELD_PERCENT,
				      .metric = "lvwc_high_watermark_ratio" },
	[SETTING(LOW_WATERMARK)] = { .heading = "Low%",
				     .unit = LVWC_FIELD_PERCENT,
				     .metric = "lvwc_low_watermark_ratio" },

	[SETTING(COUNT)] = COUNTER("read_blocks", "ReadBlocks", READS, BLOCKS, "read_bytes",
				   "Data read from the volume"),
	COUNTER("read_hits", "ReadHits", READ_HITS, BLOCKS, "read_hit_bytes",
		"Reads served from the cache"),
	COUNTER("written_blocks", "WrittenBlocks", WRITES, BLOCKS, "written_bytes",
		"Data written to the volume"),
	COUNTER("uncommitted_hits", "UncommittedHits", WRITE_HITS_UNCOMMITTED, BLOCKS,
		"uncommitted_hit_bytes", "Writes over cached data that was not yet committed"),
	COUNTER("committed_hits", "CommittedHits", WRITE_HITS_COMMITTED, BLOCKS,
		"committed_hit_bytes", "Writes over cached data that was committed"),
	COUNTER("bypassed_blocks", "BypassedBlocks", WRITES_AROUND, BLOCKS, "bypassed_bytes",
		"Writes that went straight to the origin"),
	COUNTER("allocated_blocks", "AllocatedBlocks", WRITES_ALLOCATED, BLOCKS, "allocated_bytes",
		"Writes that took new room in the cache"),
	COUNTER("writer_waits", "WriterWaits", WRITES_BLOCKED, PLAIN, "writer_waits",
		"Times that a writer had to wait for a free block"),
	COUNTER("flushes", "Flushes", FLUSHES, PLAIN, "flushes", "Flush requests to the volume"),
	COUNTER("discarded_blocks", "DiscardedBlocks", DISCARDS, BLOCKS, "discarded_bytes",
		"Data discarded from the volume"),

	FIELD("pass_running", "Pass", get_figure, PASS_RUNNING,
	      "1 while lvwc has the kernel write back in the origin's order",
	      .type = LVWC_FIELD_FLAG, .metric = "lvwc_pass_running"),
	FIELD("passes", "Passes", get_figure, PASSES,
	      "Sorted passes since the volume was activated", .metric = "lvwc_passes_total"),
	FIELD("write_hits", "WriteHits", get_figure, WRITE_HITS,
	      "Writes over data that was still cached", .unit = LVWC_FIELD_BLOCKS,
	      .metric = "lvwc_write_hit_bytes_total"),
	FIELD("cache_size", "CacheSize", get_figure, CACHEVOL_BYTES, "Size of the cachevol",
	      .type = LVWC_FIELD_SIZE),
	FIELD("used_percent", "Used%", get_figure, USED_PERCENT, "How full the cache is",
	      .unit = LVWC_FIELD_PERCENT),
	FIELD("health", "Health", get_text, HEALTH,
	      "The gravest condition that lvwc health finds; else ok or unknown",
	      .type = LVWC_FIELD_TEXT, .from_health = true),
	FIELD("health_known", "HealthKnown", get_figure, HEALTH_KNOWN,
	      "0 when memory under the cache does not report its health", .type = LVWC_FIELD_FLAG,
	      .metric = "lvwc_health_known", .from_health = true),
	FIELD("lost_devices", "LostDevices", get_text, LOST_DEVICES,
	      "Devices beneath either side that are gone or offline", .type = LVWC_FIELD_TEXT,
	      .from_health = true),
	FIELD("array", "Array", get_text, ARRAY, "The md array that has the volume as a side",
	      .type = LVWC_FIELD_TEXT, .from_health = true),
	FIELD("array_sides", "Sides", get_figure, ARRAY_SIDES,
	      "Sides that the md array above should have", .metric = "lvwc_array_sides",
	      .from_health = true),
	FIELD("array_whole_sides", "WholeSides", get_figure, ARRAY_WHOLE_SIDES,
	      "Sides of the md array above that are in sync and sound",
	      .metric = "lvwc_array_whole_sides", .from_health = true),
};

static void heading_from_key(const char *key, char *heading)
{
	for (const char *at = key; *at; at++)
		if (*at != '_')
			*heading++ = at == key || at[-1] == '_' ? (char)toupper(*at) : *at;
}

static void derive_setting_fields(void)
{
	for (unsigned id = 0; id < LVWC_SETTING_COUNT; id++) {
		struct lvwc_field *field = &fields[FIRST_SETTING + id];

		lvwc_format(field->id, sizeof(field->id), LVWC_FIELD_PREFIX "%s",
			    lvwc_setting_key(id));
		if (!field->heading[0])
			heading_from_key(lvwc_field_key(field), field->heading);
		field->help = lvwc_setting_table[id].help;
		field->get = get_setting;
		field->index = id;
		field->type = lvwc_setting_is_flag(id) ? LVWC_FIELD_FLAG : LVWC_FIELD_NUMBER;
	}
}

const struct lvwc_field *lvwc_cache_field(size_t index)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, derive_setting_fields);
	return index < LVWC_COUNT(fields) ? &fields[index] : NULL;
}

void lvwc_value_add_item(const struct lvwc_row *row, struct lvwc_value *value, const char *text)
{
	struct dm_str_list *item = dm_pool_alloc(row->pool, sizeof(*item));

	if (value->list && item && (item->str = text))
		dm_list_add(value->list, &item->list);
	else
		value->list = NULL;
}

bool lvwc_field_is_named(const char *id, const char *name, size_t length)
{
	const char *end = name + length;
	const char *theirs = name;

	for (const char *ours = id;; ours++, theirs++) {
		ours += strspn(ours, "_");
		while (theirs < end && *theirs == '_')
			theirs++;
		if (!*ours && theirs == end)
			return true;
		if (!*ours || theirs == end || *ours != tolower((unsigned char)*theirs))
			break;
	}
	return lvwc_starts_with(id, "lv_") && lvwc_field_is_named(id + 3, name, length);
}

const struct lvwc_field *lvwc_field_search(const struct lvwc_field *(*field_at)(size_t),
					   const char *name, size_t length)
{
	const struct lvwc_field *field;

	for (size_t i = 0; (field = field_at(i)); i++)
		if (lvwc_field_is_named(field->id, name, length))
			break;
	return field;
}

const char *lvwc_field_key(const struct lvwc_field *field)
{
	return field->id + strlen(LVWC_FIELD_PREFIX);
}

bool lvwc_field_of_cache(const struct lvwc_field *field, const struct lvwc_cache_facts *cache,
			 struct lvwc_value *value)
{
	const struct lvwc_row row = { .cache = cache };

	return field->get(&row, field->index, value);
}

void lvwc_facts_from_instance(struct lvwc_ctx *ctx, const struct lvwc_dm_device *device,
			      const struct lvwc_instance *instance, struct lvwc_cache_facts *facts)
{
	*facts = (struct lvwc_cache_facts){
		.settings = instance->line.settings,
		.mode = instance->line.mode,
		.running = true,
		.draining = lvwc_instance_is_draining(ctx, instance),
		.pass_running = lvwc_flush_pass_is_ours(device),
		.passes = lvwc_run_flag_number(LVWC_RUN_FLAG_PASSES, device),
		.status = instance->status,
		.cachevol_bytes = lvwc_sysfs_number(instance->line.cache, "size") * LVWC_SECTOR,
	};
}
