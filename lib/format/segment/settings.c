/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/settings.h"

#include <inttypes.h>
#include <string.h>

const char *lvwc_mode_name(enum lvwc_mode mode)
{
	if (mode == LVWC_MODE_UNKNOWN)
		return NULL;
	return mode == LVWC_MODE_PMEM ? "pmem" : "ssd";
}

void lvwc_setting_unset(struct lvwc_settings *settings, enum lvwc_setting_id id)
{
	settings->given[id] = false;
	settings->value[id] = 0;
}

void lvwc_setting_set(struct lvwc_settings *settings, enum lvwc_setting_id id, uint64_t value)
{
	if (lvwc_setting_is_flag(id) && value == 0) {
		lvwc_setting_unset(settings, id);
		return;
	}
	if (id == LVWC_SETTING_FUA)
		lvwc_setting_unset(settings, LVWC_SETTING_NOFUA);
	if (id == LVWC_SETTING_NOFUA)
		lvwc_setting_unset(settings, LVWC_SETTING_FUA);
	settings->given[id] = true;
	settings->value[id] = lvwc_setting_is_flag(id) ? 1 : value;
}

/* What the kernel makes of a value: stock LVM stores 64 bits, of which it mostly reads 32. */
static uint64_t as_loaded(const struct lvwc_settings *settings, enum lvwc_setting_id id)
{
	return id == LVWC_SETTING_START_SECTOR ? settings->value[id]
					       : (uint32_t)settings->value[id];
}

/* The kernel counts in pages: 256 MiB of them, or a sixteenth of RAM if that is less. */
static uint64_t default_writeback_jobs(void)
{
	return LVWC_MIN(256 * LVWC_MIB / (uint64_t)sysconf(_SC_PAGESIZE),
			(uint64_t)sysconf(_SC_PHYS_PAGES) / 16);
}

bool lvwc_setting_effective(const struct lvwc_settings *settings, enum lvwc_setting_id id,
			    enum lvwc_mode mode, uint64_t *value)
{
	const struct lvwc_setting_desc *desc = &lvwc_setting_table[id];

	*value = as_loaded(settings, id);
	if (settings->given[id])
		return true;
	if (id == LVWC_SETTING_MAX_AGE || (desc->only_in && desc->only_in != mode))
		return false;
	if (mode == LVWC_MODE_UNKNOWN && desc->pmem_default != desc->ssd_default)
		return false;

	if (id == LVWC_SETTING_WRITEBACK_JOBS)
		*value = default_writeback_jobs();
	else if (id == LVWC_SETTING_FUA)
		*value = !settings->given[LVWC_SETTING_NOFUA];
	else
		*value = mode == LVWC_MODE_PMEM ? desc->pmem_default : desc->ssd_default;
	return true;
}

/*
 * The kernel's worker sleeps at the limit, and after a write error only another error wakes it.
 * That is sure to come only with one request in flight, in pmem mode with fua.
 */
bool lvwc_settings_job_limit_is_safe(const struct lvwc_settings *settings, enum lvwc_mode mode)
{
	const uint64_t limit = as_loaded(settings, LVWC_SETTING_WRITEBACK_JOBS);

	return limit == 0 ||
	       (limit == 1 && mode == LVWC_MODE_PMEM && !settings->given[LVWC_SETTING_NOFUA]);
}

uint64_t lvwc_settings_short_queue_jobs(const struct lvwc_settings *settings, enum lvwc_mode mode)
{
	const uint64_t limit = as_loaded(settings, LVWC_SETTING_WRITEBACK_JOBS);
	struct lvwc_settings paced = *settings;

	/* With so little in flight, what queues behind it waits little. */
	if (limit && limit * settings->block_size <= 256 * LVWC_KIB)
		return 0;
	lvwc_setting_set(&paced, LVWC_SETTING_WRITEBACK_JOBS, 1);
	return lvwc_settings_job_limit_is_safe(&paced, mode) ? 1 : 0;
}

bool lvwc_settings_equal(const struct lvwc_settings *a, const struct lvwc_settings *b)
{
	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (a->given[id] != b->given[id] || as_loaded(a, id) != as_loaded(b, id))
			return false;
	return a->block_size == b->block_size && strcmp(a->other_key, b->other_key) == 0 &&
	       strcmp(a->other_value, b->other_value) == 0;
}

static const char *gap(const char *buffer)
{
	return *buffer ? " " : "";
}

static struct lvwc_text value_text(enum lvwc_setting_id id, uint64_t value, bool with_time_unit)
{
	const bool is_time =
		with_time_unit && lvwc_setting_table[id].kind == LVWC_KIND_MILLISECONDS;
	const bool in_seconds = is_time && value && value % 1000 == 0;
	struct lvwc_text out;

	lvwc_format(out.text, sizeof(out.text), "%" PRIu64 "%s", in_seconds ? value / 1000 : value,
		    in_seconds ? " s"
		    : is_time  ? " ms"
			       : "");
	return out;
}

static void describe(const struct lvwc_settings *settings, bool with_units, char *buffer,
		     size_t size)
{
	buffer[0] = '\0';
	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id])
			lvwc_append(buffer, size, "%s%s=%s", gap(buffer), lvwc_setting_key(id),
				    value_text(id, settings->value[id], with_units).text);
	if (settings->other_key[0])
		lvwc_append(buffer, size, "%s%s=%s", gap(buffer), settings->other_key,
			    settings->other_value);
}

void lvwc_settings_describe(const struct lvwc_settings *settings, char *buffer, size_t size)
{
	describe(settings, false, buffer, size);
}

struct lvwc_words lvwc_settings_as_option(const struct lvwc_settings *settings)
{
	char text[LVWC_SETTINGS_TEXT_SIZE];

	lvwc_settings_describe(settings, text, sizeof(text));
	return lvwc_words("--cachesettings 'block_size=%u%s%s'", settings->block_size,
			  text[0] ? " " : "", text);
}

void lvwc_settings_describe_with_units(const struct lvwc_settings *settings, char *buffer,
				       size_t size)
{
	describe(settings, true, buffer, size);
}

static struct lvwc_text state_of(const struct lvwc_settings *settings, enum lvwc_setting_id id,
				 enum lvwc_mode mode)
{
	struct lvwc_text out = { "unset" };
	uint64_t value;

	if (!lvwc_setting_effective(settings, id, mode, &value))
		return out;
	out = value_text(id, value, true);
	lvwc_append(out.text, sizeof(out.text), "%s%s",
		    lvwc_setting_table[id].kind == LVWC_KIND_PERCENT ? "%" : "",
		    settings->given[id] || (lvwc_setting_is_flag(id) && !value) ? ""
										: " (default)");
	return out;
}

void lvwc_settings_describe_difference(const struct lvwc_settings *before,
				       const struct lvwc_settings *after, enum lvwc_mode mode,
				       char *buffer, size_t size)
{
	const bool same_key = strcmp(before->other_key, after->other_key) == 0;

	buffer[0] = '\0';
	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (before->given[id] != after->given[id] ||
		    as_loaded(before, id) != as_loaded(after, id))
			lvwc_append(buffer, size, "%s%s from %s to %s", *buffer ? ", " : "",
				    lvwc_setting_key(id), state_of(before, id, mode).text,
				    state_of(after, id, mode).text);
	if (before->other_key[0] && !same_key)
		lvwc_append(buffer, size, "%s%s from %s to unset", *buffer ? ", " : "",
			    before->other_key, before->other_value);
	if (after->other_key[0] &&
	    !(same_key && strcmp(before->other_value, after->other_value) == 0))
		lvwc_append(buffer, size, "%s%s from %s to %s", *buffer ? ", " : "",
			    after->other_key, same_key ? before->other_value : "unset",
			    after->other_value);
}

void lvwc_settings_change_describe(const struct lvwc_settings_change *change, char *buffer,
				   size_t size)
{
	lvwc_settings_describe(&change->set, buffer, size);
	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (change->unset[id])
			lvwc_append(buffer, size, "%s%s=default", gap(buffer),
				    lvwc_setting_key(id));
	if (change->set.block_size)
		lvwc_append(buffer, size, "%s" LVWC_BLOCK_SIZE_KEY "=%" PRIu32, gap(buffer),
			    change->set.block_size);
	if (change->set.auto_block_size)
		lvwc_append(buffer, size, "%s" LVWC_BLOCK_SIZE_KEY "=auto", gap(buffer));
}

static void drop_other_pair(struct lvwc_settings *settings)
{
	memset(settings->other_key, 0, sizeof(settings->other_key));
	memset(settings->other_value, 0, sizeof(settings->other_value));
}

void lvwc_settings_apply(struct lvwc_settings *settings, const struct lvwc_settings_change *change)
{
	/* A known key lands in the other pair when stock stored it in a form the kernel refuses. */
	enum lvwc_setting_id malformed = lvwc_setting_find(settings->other_key);

	if (change->clear_all)
		drop_other_pair(settings);
	for (enum lvwc_setting_id id = 0; id < LVWC_SETTING_COUNT; id++) {
		if (change->unset[id] || (change->clear_all && id != LVWC_SETTING_START_SECTOR))
			lvwc_setting_unset(settings, id);
		if (change->set.given[id])
			lvwc_setting_set(settings, id, change->set.value[id]);
		if (id == malformed && (change->unset[id] || change->set.given[id]))
			drop_other_pair(settings);
	}
	if (change->set.block_size)
		settings->block_size = change->set.block_size;
	settings->auto_block_size = change->set.auto_block_size;
}

static int check_one(struct lvwc_ctx *ctx, const char *volume, enum lvwc_setting_id id,
		     uint64_t value, enum lvwc_mode mode, const struct lvwc_target_version *version)
{
	const struct lvwc_setting_desc *desc = &lvwc_setting_table[id];

	/* The kernel limits a start sector only by the size of the cachevol. */
	if (value > desc->max && id != LVWC_SETTING_START_SECTOR)
		return lvwc_fail(ctx, -EINVAL,
				 "%s: %s=%" PRIu64 " is outside the range %s; give it a new value",
				 volume, desc->key, value, lvwc_setting_range(id).text);
	if (mode && desc->only_in && desc->only_in != mode)
		return lvwc_fail(ctx, -EINVAL,
				 "%s: %s is for %s mode only, and this cache runs in %s mode; "
				 "leave it out, or unset it with %s=default",
				 volume, desc->key, lvwc_mode_name(desc->only_in),
				 lvwc_mode_name(mode), desc->key);
	if (version && version->major == 1 && version->minor < desc->since_minor)
		return lvwc_fail(
			ctx, -EINVAL,
			"%s: %s needs dm-writecache 1.%" PRIu32 ".0, and the running kernel "
			"has 1.%" PRIu32 ".%" PRIu32 "; leave it out or use a newer kernel",
			volume, desc->key, desc->since_minor, version->minor, version->patch);
	return 0;
}

static int check_watermarks(struct lvwc_ctx *ctx, const char *volume,
			    const struct lvwc_settings *settings)
{
	bool high_given = settings->given[LVWC_SETTING_HIGH_WATERMARK];
	bool low_given = settings->given[LVWC_SETTING_LOW_WATERMARK];
	uint64_t high;
	uint64_t low;

	lvwc_setting_effective(settings, LVWC_SETTING_HIGH_WATERMARK, LVWC_MODE_UNKNOWN, &high);
	lvwc_setting_effective(settings, LVWC_SETTING_LOW_WATERMARK, LVWC_MODE_UNKNOWN, &low);
	if (high >= low)
		return 0;

	lvwc_set_error(ctx,
		       "%s: the high watermark (%" PRIu64 "%s) is below the low watermark (%" PRIu64
		       "%s); set both, such as ",
		       volume, high, high_given ? "" : " by default", low,
		       low_given ? "" : " by default");
	/* Keep whichever was chosen. With both chosen, either may be the new one. */
	if (high_given)
		lvwc_append(ctx->error, sizeof(ctx->error),
			    "'high_watermark=%" PRIu64 " low_watermark=%" PRIu64 "'%s", high,
			    high - LVWC_MIN(5, (high + 1) / 2), low_given ? " or " : "");
	if (low_given)
		lvwc_append(ctx->error, sizeof(ctx->error),
			    "'high_watermark=%" PRIu64 " low_watermark=%" PRIu64 "'",
			    LVWC_MIN(low + 5, 100), low);
	return -EINVAL;
}

int lvwc_settings_validate(struct lvwc_ctx *ctx, const char *volume,
			   const struct lvwc_settings *settings, enum lvwc_mode mode,
			   const struct lvwc_target_version *version)
{
	enum lvwc_setting_id malformed = lvwc_setting_find(settings->other_key);

	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id])
			LVWC_TRY(
				check_one(ctx, volume, id, as_loaded(settings, id), mode, version));
	if (malformed != LVWC_SETTING_COUNT)
		return lvwc_fail(ctx, -EINVAL,
				 "%s: lvm stored %s=%s in a form that the kernel refuses; set it "
				 "again with lvwc, or unset it with %s=default",
				 volume, settings->other_key, settings->other_value,
				 lvwc_setting_key(malformed));
	return check_watermarks(ctx, volume, settings);
}

bool lvwc_settings_have_newer_keys(const struct lvwc_settings *settings)
{
	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id] && lvwc_setting_table[id].storage == LVWC_KEY_SINCE_2_03_18)
			return true;
	return false;
}
