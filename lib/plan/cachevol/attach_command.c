/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/cachevol/attach_command.h"

#include <inttypes.h>

#include "plan/cachevol/partition.h"
#include "plan/checks/array.h"

static void add_settings_and_volume(const struct lvwc_round *round,
				    const struct lvwc_settings *settings,
				    char command[LVWC_MESSAGE_SIZE])
{
	lvwc_append(command, LVWC_MESSAGE_SIZE, " %s %s", lvwc_settings_as_option(settings).text,
		    round->volume);
}

int lvwc_command_to_make_cache(struct lvwc_round *round, const struct lvwc_cachevol *cachevol,
			       unsigned stripes, const struct lvwc_settings *settings,
			       char command[LVWC_MESSAGE_SIZE])
{
	const uint64_t kib = cachevol->sectors * LVWC_SECTOR / LVWC_KIB;
	bool is_divided = cachevol->device_count == cachevol->mirrors + 1;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_PARTITIONS));
	for (size_t i = 0; i < cachevol->device_count; i++)
		is_divided &= lvwc_partition_at(round->snapshot, cachevol->devices[i]) != NULL;
	lvwc_format(command, LVWC_MESSAGE_SIZE, "lvwc lvconvert --type writecache%s",
		    is_divided ? " -y" : "");
	for (size_t i = 0; i < cachevol->device_count; i++)
		lvwc_append(command, LVWC_MESSAGE_SIZE, " --cachedevice %s",
			    is_divided ? lvwc_partition_at(round->snapshot, cachevol->devices[i])
						 ->disk_path
				       : cachevol->devices[i]->path);
	if (is_divided)
		lvwc_append(command, LVWC_MESSAGE_SIZE, " --partition");
	if (cachevol->mirrors)
		lvwc_append(command, LVWC_MESSAGE_SIZE, " --cachemirrors %u", cachevol->mirrors);
	if (stripes > 1)
		lvwc_append(command, LVWC_MESSAGE_SIZE, " --cachestripes %u", stripes);
	lvwc_append(command, LVWC_MESSAGE_SIZE, " --cachesize %" PRIu64 "%c",
		    kib % LVWC_KIB ? kib : (uint64_t)(kib / LVWC_KIB), kib % LVWC_KIB ? 'k' : 'm');
	add_settings_and_volume(round, settings, command);
	return 0;
}

int lvwc_expect_reattach_command(struct lvwc_round *round)
{
	const struct lvwc_cachevol *cachevol = &round->before.cachevol;
	const struct lvwc_snapshot *now = round->snapshot;
	char *command = round->outcome.reattach_command;
	struct lvwc_settings settings = now->settings;

	if (lvwc_lv_unseen_or_flagged_pv(now->cachevol))
		return 0;
	/* The detach itself has set the one, and lvwc takes no setting that it does not know. */
	lvwc_setting_unset(&settings, LVWC_SETTING_CLEANER);
	settings.other_key[0] = '\0';
	LVWC_TRY(lvwc_fit_block_size_to_array(round, &settings));

	/* This has no -y, because the LV may have found another use by the time that it is run. */
	if (!round->request->options.remove_cachevol) {
		lvwc_format(command, LVWC_MESSAGE_SIZE,
			    "lvwc lvconvert --type writecache --cachevol %s", cachevol->name);
		add_settings_and_volume(round, &settings, command);
		return 0;
	}
	if (now->vg->on_images ||
	    (cachevol->mirrors && cachevol->device_count != cachevol->mirrors + 1))
		return 0;
	return lvwc_command_to_make_cache(round, cachevol, lvwc_lv_stripe_count(now->cachevol),
					  &settings, command);
}
