/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/contents/volume_io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "system/device/direct_io.h"

/* A device or file beneath the volume. */
struct leg {
	const struct lvwc_pv *pv; /* NULL for a whole device */
	const char *name;
	struct lvwc_disk disk; /* closed when the PV is missing or not used */
};

struct lvwc_volume {
	struct lvwc_ctx *ctx;
	char label[2 * LVWC_NAME_SIZE];
	uint64_t bytes;
	const struct lvwc_segment *segments; /* none for a whole device */
	size_t segment_count;
	const struct lvwc_pv *pvs;
	size_t leg_count;
	struct leg legs[]; /* one for each of `pvs`, or the whole device */
};

static struct lvwc_volume *new_volume(struct lvwc_ctx *ctx, size_t leg_count)
{
	struct lvwc_volume *volume = calloc(1, sizeof(*volume) + leg_count * sizeof(struct leg));

	if (!volume)
		return NULL;
	volume->ctx = ctx;
	volume->leg_count = leg_count;
	for (size_t i = 0; i < leg_count; i++)
		volume->legs[i] = (struct leg){ .disk = { .fd = -1, .alignment = 1 } };
	return volume;
}

void lvwc_volume_release(struct lvwc_volume **volume)
{
	if (!*volume)
		return;
	for (size_t i = 0; i < (*volume)->leg_count; i++)
		lvwc_disk_release(&(*volume)->legs[i].disk);
	free(*volume);
	*volume = NULL;
}

/* A pmem-mode cache is written past the page cache, so a block device must be read past it too. */
static int prepare_leg(struct lvwc_ctx *ctx, struct leg *leg, int fd)
{
	int rc = lvwc_disk_adopt(&leg->disk, fd);

	if (rc == -ENOTBLK)
		return lvwc_fail(ctx, rc, "%s is neither a block device nor a file", leg->name);
	if (rc < 0 || (S_ISBLK(leg->disk.status.st_mode) && leg->disk.alignment == 1))
		return lvwc_fail_errno(ctx, "cannot use direct I/O on %s", leg->name);
	if (leg->pv && leg->disk.status.st_rdev != leg->pv->device->number)
		return lvwc_fail(ctx, -ESTALE, "%s is no longer the same device; try again",
				 leg->name);
	if (leg->pv && leg->pv->device->partition)
		lvwc_disk_narrow(&leg->disk, leg->pv->device->start_bytes,
				 leg->pv->device->size_bytes);
	return 0;
}

static struct leg *find_leg(struct lvwc_volume *volume, const struct lvwc_pv *pv)
{
	return &volume->legs[pv ? pv - volume->pvs : 0];
}

/* The PV is not opened exclusively, because other LVs on it may be active. */
static int add_pv(struct lvwc_volume *volume, const struct lvwc_pv *pv, bool writable)
{
	struct leg *leg = find_leg(volume, pv);
	int fd;

	leg->pv = pv;
	leg->name = pv->name;
	if (!pv->device || leg->disk.fd >= 0)
		return 0;
	fd = open(pv->device->path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	if (fd < 0)
		return lvwc_fail_errno(volume->ctx, "cannot open %s for %s", leg->name,
				       writable ? "writing" : "reading");
	return prepare_leg(volume->ctx, leg, fd);
}

int lvwc_volume_open_lv(const struct lvwc_lv *lv, bool writable, struct lvwc_volume **out)
{
	LVWC_AUTO(lvwc_volume_release)
	struct lvwc_volume *volume = new_volume(lv->vg->ctx, lv->vg->pv_count);

	if (!volume)
		return lvwc_fail_memory(lv->vg->ctx);
	lvwc_format(volume->label, sizeof(volume->label), "%s/%s", lv->vg->name, lv->name);
	volume->pvs = lv->vg->pvs;
	LVWC_TRY(lvwc_lv_segments(lv, &volume->segments, &volume->segment_count));
	for (size_t i = 0; i < volume->segment_count; i++) {
		const struct lvwc_segment *segment = &volume->segments[i];

		volume->bytes = (segment->start + segment->length) * LVWC_SECTOR;
		/* The last chunk of a stripe would run into its neighbour's extents. */
		if (segment->chunk && segment->length / segment->stripe_count % segment->chunk)
			return lvwc_fail(volume->ctx, -EBADMSG,
					 "the stripe size of %s does not divide its segment",
					 volume->label);
		for (size_t j = 0; j < segment->stripe_count; j++)
			LVWC_TRY(add_pv(volume, segment->stripes[j].pv, writable));
	}
	*out = volume;
	volume = NULL;
	return 0;
}

int lvwc_volume_open_fd(struct lvwc_ctx *ctx, const char *name, int fd, struct lvwc_volume **out)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = new_volume(ctx, 1);

	if (fd < 0)
		return fd;
	if (!volume) {
		close(fd);
		return lvwc_fail_memory(ctx);
	}
	lvwc_format(volume->label, sizeof(volume->label), "%s", name);
	volume->legs[0].name = volume->label;
	LVWC_TRY(prepare_leg(ctx, volume->legs, fd));
	volume->bytes = volume->legs[0].disk.size;
	*out = volume;
	volume = NULL;
	return 0;
}

int lvwc_volume_open_part(struct lvwc_ctx *ctx, const char *name, int fd, uint64_t start,
			  uint64_t size, struct lvwc_volume **out)
{
	if ((fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return lvwc_fail_errno(ctx, "cannot open %s", name);
	LVWC_TRY(lvwc_volume_open_fd(ctx, name, fd, out));
	lvwc_disk_narrow(&(*out)->legs[0].disk, start, size);
	(*out)->bytes = (*out)->legs[0].disk.size;
	return 0;
}

uint64_t lvwc_volume_bytes(const struct lvwc_volume *volume)
{
	return volume->bytes;
}

const char *lvwc_volume_label(const struct lvwc_volume *volume)
{
	return volume->label;
}

unsigned lvwc_volume_sector_size(const struct lvwc_volume *volume)
{
	unsigned size = LVWC_SECTOR;

	for (size_t i = 0; i < volume->leg_count; i++)
		size = LVWC_MAX(size, volume->legs[i].disk.alignment);
	return size;
}

static int check_reach(struct lvwc_volume *volume, const struct leg *leg, uint64_t end)
{
	if (leg->disk.fd < 0)
		return lvwc_fail(volume->ctx, -ENXIO, "%s lies on the missing PV %s", volume->label,
				 leg->name);
	if (end > leg->disk.size)
		return lvwc_fail(volume->ctx, -ENXIO,
				 "%s is cut short: it ends at byte %" PRIu64 ", before %s does",
				 leg->name, leg->disk.size, volume->label);
	return 0;
}

int lvwc_volume_check_whole(struct lvwc_volume *volume)
{
	for (size_t i = 0; i < volume->segment_count; i++) {
		const struct lvwc_segment *segment = &volume->segments[i];

		for (size_t j = 0; j < segment->stripe_count; j++) {
			uint64_t end = segment->stripes[j].offset +
				       segment->length / segment->stripe_count;

			LVWC_TRY(check_reach(volume, find_leg(volume, segment->stripes[j].pv),
					     end * LVWC_SECTOR));
		}
	}
	return 0;
}

static struct lvwc_stretch locate(const struct lvwc_volume *volume, uint64_t offset)
{
	if (volume->segment_count == 0)
		return (struct lvwc_stretch){ NULL, offset, volume->bytes - offset };
	return lvwc_segments_locate(volume->segments, volume->segment_count, offset);
}

bool lvwc_volume_locate(struct lvwc_volume *volume, uint64_t offset, int *fd,
			struct lvwc_stretch *stretch)
{
	struct lvwc_stretch at = locate(volume, offset);
	const struct leg *leg = find_leg(volume, at.pv);

	*fd = leg->disk.fd;
	*stretch = (struct lvwc_stretch){ at.pv, leg->disk.start + at.offset,
					  LVWC_MIN(at.size, volume->bytes - offset) };
	return check_reach(volume, leg, at.offset + stretch->size) == 0;
}

static int transfer(struct lvwc_volume *volume, uint64_t offset, char *data, size_t size,
		    bool writing)
{
	if (offset > volume->bytes || size > volume->bytes - offset)
		return lvwc_fail(volume->ctx, -ERANGE,
				 "%zu bytes at %" PRIu64 " lie past the end of %s", size, offset,
				 volume->label);
	while (size > 0) {
		struct lvwc_stretch at = locate(volume, offset);
		struct leg *leg = find_leg(volume, at.pv);
		size_t length = LVWC_MIN(size, at.size);

		LVWC_TRY(check_reach(volume, leg, at.offset + length));
		errno = writing ? -lvwc_disk_write(&leg->disk, at.offset, data, length)
				: -lvwc_disk_read(&leg->disk, at.offset, data, length);
		if (errno)
			return lvwc_fail_errno(volume->ctx, "cannot %s %s at byte %" PRIu64,
					       writing ? "write" : "read", leg->name, at.offset);
		offset += length;
		data += length;
		size -= length;
	}
	return 0;
}

int lvwc_volume_read(struct lvwc_volume *volume, uint64_t offset, void *buffer, size_t size)
{
	return transfer(volume, offset, buffer, size, false);
}

int lvwc_volume_write(struct lvwc_volume *volume, uint64_t offset, const void *buffer, size_t size)
{
	return transfer(volume, offset, (char *)buffer, size, true);
}

int lvwc_volume_sync(struct lvwc_volume *volume)
{
	for (size_t i = 0; i < volume->leg_count; i++) {
		struct leg *leg = &volume->legs[i];

		if (leg->disk.fd >= 0 && lvwc_disk_flush(&leg->disk) < 0)
			return lvwc_fail_errno(volume->ctx, "cannot flush %s", leg->name);
	}
	return 0;
}
