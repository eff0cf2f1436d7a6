/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/contents/displaced_pv.h"

#include <inttypes.h>
#include <string.h>

#include "format/metadata/area.h"
#include "system/device/media.h"
#include "system/device/stack.h"

#define PAGE_BYTES (4 * LVWC_KIB)
/* With its page map in RAM, a namespace's data may begin at any of the first pages. */
#define PAGE_WISE_BYTES (128 * LVWC_KIB)
#define PAGE_MAP_SHARE 64
#define MOST_PADDING_BYTES (1280 * LVWC_MIB)

bool lvwc_hunt_at(struct lvwc_label_hunt *hunt, uint64_t at)
{
	static const uint8_t zeros[LVWC_LABEL_SPAN];
	uint8_t head[LVWC_LABEL_SPAN];
	const char *damage;
	int rc;

	hunt->at = at;
	if (at + sizeof(head) > hunt->disk->size)
		return false;
	rc = lvwc_disk_read(hunt->disk, at, head, sizeof(head));
	hunt->has_data |= rc < 0 || memcmp(head, zeros, sizeof(head)) != 0;
	return rc == 0 && lvwc_label_parse(head, &hunt->label, &damage) == 1;
}

bool lvwc_hunt_next(struct lvwc_label_hunt *hunt, uint64_t end)
{
	while (hunt->at < end) {
		const uint64_t step = hunt->at < PAGE_WISE_BYTES ? PAGE_BYTES : LVWC_MIB;

		if (lvwc_hunt_at(hunt, hunt->at - hunt->at % step + step))
			return true;
	}
	return false;
}

struct lvwc_words lvwc_hunt_command(const struct lvwc_label_hunt *hunt, const char *path)
{
	const uint64_t size = LVWC_MIN(hunt->label.device_size, hunt->disk->size - hunt->at);

	if (S_ISBLK(hunt->disk->status.st_mode))
		return lvwc_words("dmsetup create found_%s_%" PRIu64 " --table '0 %" PRIu64
				  " linear %s %" PRIu64 "'",
				  basename(path), (uint64_t)(hunt->at / LVWC_SECTOR),
				  (uint64_t)(size / LVWC_SECTOR), path,
				  (uint64_t)(hunt->at / LVWC_SECTOR));
	return lvwc_words("dd if='%s' of='%s.pv' bs=1M iflag=skip_bytes skip=%" PRIu64, path, path,
			  hunt->at);
}

/* Only an empty metadata area shows that a PV is in no VG. */
static bool is_orphan(struct lvwc_label_hunt *hunt)
{
	struct lvwc_area area = { .span = hunt->label.areas[0] };
	uint8_t header[LVWC_SECTOR];

	return hunt->label.area_count &&
	       lvwc_disk_read(hunt->disk, hunt->at + area.span.start, header, sizeof(header)) ==
		       0 &&
	       !lvwc_area_parse_header(&area, header) && !area.ignored && !area.slot.offset;
}

int lvwc_check_no_displaced_pv(struct lvwc_ctx *ctx, dev_t device, const char *path)
{
	LVWC_AUTO(lvwc_disk_release) struct lvwc_disk disk = { .fd = -1 };
	struct lvwc_label_hunt hunt = { .disk = &disk };
	struct lvwc_media media;
	uint64_t latest_start;

	LVWC_TRY(lvwc_probe_media(ctx, device, &media));
	if (media.pmem_disk != device || strcmp(media.slow_mode, "raw") != 0)
		return 0;
	lvwc_foreach_device(partition, LVWC_PARTITIONS_OF, device)
		return 0;
	if ((errno = -lvwc_disk_open(&disk, path, false)))
		return lvwc_fail_errno(ctx, "cannot open %s", path);
	if (lvwc_hunt_at(&hunt, 0))
		return 0;
	/* Further in, a PV can only be in a partition, whose table has been passed by then. */
	latest_start = disk.size / PAGE_MAP_SHARE + MOST_PADDING_BYTES;
	while (lvwc_hunt_next(&hunt, latest_start) ||
	       (hunt.has_data && lvwc_hunt_next(&hunt, disk.size)))
		if (!is_orphan(&hunt))
			return lvwc_fail(
				ctx, -ENOTEMPTY,
				"%s has a PV of a volume group %s in, like an fsdax "
				"namespace that has come back raw; \"%s\" brings that PV back",
				path, lvwc_format_size(hunt.at).text,
				lvwc_hunt_command(&hunt, path).text);
	return 0;
}
