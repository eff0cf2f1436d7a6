/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "plan/checks/settings.h"

#include "format/segment/settings_store.h"

int lvwc_merge_settings(struct lvwc_round *round, struct lvwc_settings *wanted)
{
	const struct lvwc_settings *stored = &round->snapshot->settings;
	const char *fixed = NULL;

	*wanted = *stored;
	lvwc_settings_apply(wanted, &round->request->change);
	if (wanted->block_size != stored->block_size)
		fixed = LVWC_BLOCK_SIZE_KEY;
	if (wanted->value[LVWC_SETTING_START_SECTOR] != stored->value[LVWC_SETTING_START_SECTOR])
		fixed = lvwc_setting_key(LVWC_SETTING_START_SECTOR);
	if (!fixed)
		return 0;
	return lvwc_fail(round->ctx, -EINVAL,
			 "%s shapes the cache of %s and cannot change; detach the cache, and "
			 "attach it with the new value",
			 fixed, round->volume);
}

int lvwc_check_settings(struct lvwc_round *round, const struct lvwc_settings *settings,
			enum lvwc_mode mode, bool needs_target)
{
	const struct lvwc_snapshot *now = round->snapshot;

	LVWC_TRY(lvwc_need(round, LVWC_FACT_TARGET));
	if (needs_target && now->has_kernel && !now->facts.has_target)
		return lvwc_fail(round->ctx, -ENOPKG,
				 "this kernel cannot load the module dm-writecache: see what "
				 "\"modprobe dm-writecache\" says, or boot a kernel that has it");
	return lvwc_settings_validate(round->ctx, round->volume, settings, mode,
				      now->facts.has_target ? &now->facts.target : NULL);
}

static void say(void *round, enum lvwc_log_level level, const char *message)
{
	lvwc_say(round, level, "%s", message);
}

int lvwc_warn_of_portability(struct lvwc_round *round, const struct lvwc_settings *settings)
{
	if (lvwc_settings_have_newer_keys(settings))
		LVWC_TRY(lvwc_need(round, LVWC_FACT_INSTALLED_LVM));
	if (!round->snapshot->cached && settings->value[LVWC_SETTING_START_SECTOR])
		lvwc_say(round, LVWC_LOG_WARNING,
			 "%s: stock lvchange forgets start_sector when it clears the settings "
			 "(--cachesettings '') or stores one that it does not know. It then loads "
			 "the cache at sector 0, and the cached writes are lost; change this "
			 "volume's settings with lvwc only",
			 round->volume);
	lvwc_settings_warn_portability(round->volume, settings,
				       round->snapshot->facts.lvm.has_newer_keys, say, round);
	return 0;
}
