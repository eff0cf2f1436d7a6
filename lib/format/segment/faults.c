/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/segment/faults.h"

static const struct {
	const char *name;
	const char *harm; /* It follows "this kernel". */
} faults[LVWC_FAULT_COUNT] = {
	[LVWC_FAULT_MISREADS] = { "misreads", "returns wrong data from a cache in pmem mode" },
	[LVWC_FAULT_LOSES_WRITES] = { "loses_writes",
				      "loses synced writes in a power cut, from a cache in ssd "
				      "mode or with metadata_only" },
};

unsigned lvwc_faults_of(enum lvwc_mode mode, const struct lvwc_settings *settings)
{
	unsigned set = 0;

	if (mode == LVWC_MODE_PMEM)
		set |= LVWC_FAULT_BIT(LVWC_FAULT_MISREADS);
	/* In pmem mode, the commit is skipped only for a write that partly bypasses the cache. */
	if (mode == LVWC_MODE_SSD || (set && settings->given[LVWC_SETTING_METADATA_ONLY]))
		set |= LVWC_FAULT_BIT(LVWC_FAULT_LOSES_WRITES);
	return set;
}

const char *lvwc_fault_name(enum lvwc_fault fault)
{
	return faults[fault].name;
}

struct lvwc_words lvwc_fault_describe(enum lvwc_fault fault,
				      const struct lvwc_fault_verdict *verdict)
{

	if (verdict->is == LVWC_FAULT_PRESENT)
		return lvwc_words("this kernel %s", faults[fault].harm);
	return lvwc_words("lvwc cannot tell whether this kernel %s (%s)", faults[fault].harm,
			  verdict->why);
}

struct lvwc_words lvwc_acceptance_tag(enum lvwc_fault fault, const char *origin_id)
{
	return lvwc_words(LVWC_TAG_ACCEPT "%s:%s", faults[fault].name, origin_id);
}

void lvwc_make_guarded(enum lvwc_mode *mode, struct lvwc_settings *settings)
{
	*mode = LVWC_MODE_SSD;
	for (enum lvwc_setting_id id = 0; id < LVWC_SETTING_COUNT; id++)
		if (lvwc_setting_table[id].only_in == LVWC_MODE_PMEM)
			lvwc_setting_unset(settings, id);
	/* In ssd mode, a write error at a job limit can hang the kernel's writeback. */
	lvwc_setting_unset(settings, LVWC_SETTING_WRITEBACK_JOBS);
	lvwc_setting_set(settings, LVWC_SETTING_CLEANER, 1);
}
