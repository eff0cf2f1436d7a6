/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether the kernel would load a set of settings, asked before anything is written. */
#include "segment/settings.h"

#include <inttypes.h>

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
		return lvwc_fail(
			ctx, -EINVAL,
			"%s: %s is for %s mode only, and this cache runs in %s mode; leave "
			"it out, or unset it with %s=default",
			volume, desc->key, lvwc_mode_name(desc->only_in), lvwc_mode_name(mode),
			desc->key);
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

	for (size_t id = 0; id < LVWC_SETTING_COUNT; id++) {
		int rc = settings->given[id]
				 ? check_one(ctx, volume, id, lvwc_setting_as_loaded(settings, id),
					     mode, version)
				 : 0;

		if (rc < 0)
			return rc;
	}
	if (malformed != LVWC_SETTING_COUNT)
		return lvwc_fail(
			ctx, -EINVAL,
			"%s: lvm stored %s=%s in a form that the kernel refuses; set it again "
			"with lvwc, or unset it with %s=default",
			volume, settings->other_key, settings->other_value,
			lvwc_setting_key(malformed));
	return check_watermarks(ctx, volume, settings);
}
