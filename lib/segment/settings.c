/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A set of settings: changing, comparing and describing it. */
#include "segment/settings.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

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

uint64_t lvwc_setting_as_loaded(const struct lvwc_settings *settings, enum lvwc_setting_id id)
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

	*value = lvwc_setting_as_loaded(settings, id);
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

uint64_t lvwc_settings_short_queue_jobs(const struct lvwc_settings *settings)
{
	/* With this much in flight a disk stays busy, and what queues behind it waits little. */
	const uint64_t jobs = 128 * LVWC_KIB / settings->block_size;
	const uint64_t limit = lvwc_setting_as_loaded(settings, LVWC_SETTING_WRITEBACK_JOBS);

	return limit && limit <= 2 * jobs ? 0 : jobs;
}

bool lvwc_settings_equal(const struct lvwc_settings *a, const struct lvwc_settings *b)
{
	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (a->given[id] != b->given[id] ||
		    lvwc_setting_as_loaded(a, id) != lvwc_setting_as_loaded(b, id))
			return false;
	return a->block_size == b->block_size && strcmp(a->other_key, b->other_key) == 0 &&
	       strcmp(a->other_value, b->other_value) == 0;
}

static const char *gap(const char *buffer)
{
	return *buffer ? " " : "";
}

void lvwc_settings_describe(const struct lvwc_settings *settings, char *buffer, size_t size)
{
	buffer[0] = '\0';
	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++)
		if (settings->given[id])
			lvwc_append(buffer, size, "%s%s=%" PRIu64, gap(buffer),
				    lvwc_setting_key(id), settings->value[id]);
	if (settings->other_key[0])
		lvwc_append(buffer, size, "%s%s=%s", gap(buffer), settings->other_key,
			    settings->other_value);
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
}
