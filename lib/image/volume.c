/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "image/volume.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_ALIGNMENT (64 * LVWC_KIB) /* the largest logical sector */
#define BOUNCE_BYTES (256 * LVWC_KIB)

/* A device or file beneath the volume. */
struct leg {
	const struct lvwc_pv *pv; /* NULL for a whole device */
	const char *name;
	int fd;         /* negative when the PV is missing or not used */
	uint64_t start; /* of the PV, in a whole-disk image */
	uint64_t bytes;
	unsigned alignment; /* of direct I/O; 1 for a file */
};

struct lvwc_volume {
	struct lvwc_ctx *ctx;
	char label[2 * LVWC_NAME_SIZE];
	uint64_t bytes;
	const struct lvwc_run *runs; /* none for a whole device */
	size_t run_count;
	char *bounce;
	const struct lvwc_pv *pvs;
	size_t leg_count;
	struct leg legs[]; /* one for each of `pvs`, or the whole device */
};

/* Bytes of the volume that lie side by side on one leg. */
struct piece {
	struct leg *leg;
	uint64_t offset;
	size_t size;
};

void *lvwc_volume_buffer(size_t size)
{
	void *buffer;

	return posix_memalign(&buffer, BUFFER_ALIGNMENT, size) == 0 ? buffer : NULL;
}

static struct lvwc_volume *new_volume(struct lvwc_ctx *ctx, size_t leg_count)
{
	struct lvwc_volume *volume = calloc(1, sizeof(*volume) + leg_count * sizeof(struct leg));

	if (!volume)
		return NULL;
	volume->ctx = ctx;
	volume->leg_count = leg_count;
	for (size_t i = 0; i < leg_count; i++)
		volume->legs[i] = (struct leg){ .fd = -1, .alignment = 1 };
	return volume;
}

void lvwc_volume_release(struct lvwc_volume **volume)
{
	if (!*volume)
		return;
	for (size_t i = 0; i < (*volume)->leg_count; i++)
		lvwc_fd_release(&(*volume)->legs[i].fd);
	free((*volume)->bounce);
	free(*volume);
	*volume = NULL;
}

/* A pmem-mode cache is written past the page cache, so a block device must be read past it too. */
static int prepare_leg(struct lvwc_ctx *ctx, struct leg *leg)
{
	struct stat status;
	int sector_size;
	int flags;

	if (fstat(leg->fd, &status) < 0)
		return lvwc_fail_errno(ctx, "cannot examine %s", leg->name);
	if (leg->pv && status.st_rdev != leg->pv->device->number)
		return lvwc_fail(ctx, -ESTALE, "%s is no longer the same device; try again",
				 leg->name);
	if (S_ISREG(status.st_mode)) {
		leg->bytes = (uint64_t)status.st_size;
		leg->alignment = 1;
		if (leg->pv && leg->pv->device->partition) {
			leg->start = leg->pv->device->start_bytes;
			leg->bytes = leg->pv->device->size_bytes;
		}
		return 0;
	}
	if (!S_ISBLK(status.st_mode))
		return lvwc_fail(ctx, -ENOTBLK, "%s is neither a block device nor a file",
				 leg->name);

	flags = fcntl(leg->fd, F_GETFL);
	if (flags < 0 || fcntl(leg->fd, F_SETFL, flags | O_DIRECT) < 0 ||
	    ioctl(leg->fd, BLKGETSIZE64, &leg->bytes) < 0 ||
	    ioctl(leg->fd, BLKSSZGET, &sector_size) < 0)
		return lvwc_fail_errno(ctx, "cannot use direct I/O on %s", leg->name);
	leg->alignment = (unsigned)sector_size;
	return 0;
}

static struct leg *find_leg(struct lvwc_volume *volume, const struct lvwc_pv *pv)
{
	return &volume->legs[pv - volume->pvs];
}

/* Not exclusively: other LVs on the PV may be active. */
static int add_pv(struct lvwc_volume *volume, const struct lvwc_pv *pv, bool writable)
{
	struct leg *leg = find_leg(volume, pv);

	leg->pv = pv;
	leg->name = pv->name;
	if (!pv->device || leg->fd >= 0)
		return 0;
	leg->fd = open(pv->device->path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	if (leg->fd < 0)
		return lvwc_fail_errno(volume->ctx, "cannot open %s for %s", leg->name,
				       writable ? "writing" : "reading");
	return prepare_leg(volume->ctx, leg);
}

int lvwc_volume_open_lv(const struct lvwc_lv *lv, bool writable, struct lvwc_volume **out)
{
	LVWC_AUTO(lvwc_volume_release)
	struct lvwc_volume *volume = new_volume(lv->vg->ctx, lv->vg->pv_count);
	int rc;

	if (!volume)
		return lvwc_fail_memory(lv->vg->ctx);
	lvwc_format(volume->label, sizeof(volume->label), "%s/%s", lv->vg->name, lv->name);
	volume->pvs = lv->vg->pvs;
	rc = lvwc_lv_runs(lv, &volume->runs, &volume->run_count);
	for (size_t i = 0; rc == 0 && i < volume->run_count; i++) {
		const struct lvwc_run *run = &volume->runs[i];

		volume->bytes = (run->start + run->length) * LVWC_SECTOR;
		/* The last chunk of a stripe would run into its neighbour's extents. */
		if (run->chunk && run->length / run->stripe_count % run->chunk)
			return lvwc_fail(volume->ctx, -EBADMSG,
					 "the stripe size of %s does not divide its segment",
					 volume->label);
		for (size_t j = 0; rc == 0 && j < run->stripe_count; j++)
			rc = add_pv(volume, run->stripes[j].pv, writable);
	}
	if (rc < 0)
		return rc;
	*out = volume;
	volume = NULL;
	return 0;
}

int lvwc_volume_open_fd(struct lvwc_ctx *ctx, const char *name, int fd, struct lvwc_volume **out)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = new_volume(ctx, 1);
	int rc;

	if (!volume) {
		close(fd);
		return lvwc_fail_memory(ctx);
	}
	lvwc_format(volume->label, sizeof(volume->label), "%s", name);
	volume->legs[0] = (struct leg){ .name = volume->label, .fd = fd };
	rc = prepare_leg(ctx, volume->legs);
	if (rc < 0)
		return rc;
	volume->bytes = volume->legs[0].bytes;
	*out = volume;
	volume = NULL;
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
		size = LVWC_MAX(size, volume->legs[i].alignment);
	return size;
}

static int check_reach(struct lvwc_volume *volume, const struct leg *leg, uint64_t end)
{
	if (leg->fd < 0)
		return lvwc_fail(volume->ctx, -ENXIO, "%s lies on the missing PV %s", volume->label,
				 leg->name);
	if (end > leg->bytes)
		return lvwc_fail(volume->ctx, -ENXIO,
				 "%s is cut short: it ends at byte %" PRIu64 ", before %s does",
				 leg->name, leg->bytes, volume->label);
	return 0;
}

int lvwc_volume_check_whole(struct lvwc_volume *volume)
{
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < volume->run_count; i++) {
		const struct lvwc_run *run = &volume->runs[i];

		for (size_t j = 0; rc == 0 && j < run->stripe_count; j++) {
			uint64_t end = run->stripes[j].offset + run->length / run->stripe_count;

			rc = check_reach(volume, find_leg(volume, run->stripes[j].pv),
					 end * LVWC_SECTOR);
		}
	}
	return rc;
}

static const struct lvwc_run *find_run(const struct lvwc_volume *volume, uint64_t sector)
{
	size_t low = 0;
	size_t high = volume->run_count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (volume->runs[middle].start <= sector)
			low = middle;
		else
			high = middle;
	}
	return &volume->runs[low];
}

static struct piece locate(struct lvwc_volume *volume, uint64_t offset, size_t size)
{
	const struct lvwc_run *run;
	const struct lvwc_stripe *stripe;
	uint64_t chunk_bytes;
	uint64_t chunk;
	uint64_t inside;

	if (volume->run_count == 0)
		return (struct piece){ volume->legs, offset, size };

	run = find_run(volume, offset / LVWC_SECTOR);
	offset -= run->start * LVWC_SECTOR;
	chunk_bytes = (run->chunk ? run->chunk : run->length) * LVWC_SECTOR;
	chunk = offset / chunk_bytes;
	inside = offset % chunk_bytes;
	stripe = &run->stripes[chunk % run->stripe_count];
	return (struct piece){
		.leg = find_leg(volume, stripe->pv),
		.offset = stripe->offset * LVWC_SECTOR + chunk / run->stripe_count * chunk_bytes +
			  inside,
		.size = LVWC_MIN(size, chunk_bytes - inside),
	};
}

bool lvwc_volume_is_contiguous(struct lvwc_volume *volume, int *fd, uint64_t *offset)
{
	struct piece piece = locate(volume, 0, volume->bytes);

	*fd = piece.leg->fd;
	*offset = piece.leg->start + piece.offset;
	return piece.size == volume->bytes &&
	       check_reach(volume, piece.leg, piece.offset + piece.size) == 0;
}

static int transfer_aligned(struct lvwc_ctx *ctx, struct piece piece, char *data, bool writing)
{
	while (piece.size > 0) {
		int fd = piece.leg->fd;
		off_t offset = (off_t)(piece.leg->start + piece.offset);
		ssize_t done = writing ? pwrite(fd, data, piece.size, offset)
				       : pread(fd, data, piece.size, offset);

		if (done < 0 && errno == EINTR)
			continue;
		if (done == 0)
			errno = EIO;
		if (done <= 0)
			return lvwc_fail_errno(ctx, "cannot %s %s at byte %" PRIu64,
					       writing ? "write" : "read", piece.leg->name,
					       piece.offset);
		data += done;
		piece.offset += (uint64_t)done;
		piece.size -= (size_t)done;
	}
	return 0;
}

/* Goes through whole sectors in our own buffer, and may shorten the piece to fit it. */
static int transfer_bounced(struct lvwc_volume *volume, struct piece *piece, char *data,
			    bool writing)
{
	size_t alignment = piece->leg->alignment;
	size_t lead = piece->offset % alignment;
	struct piece whole = { .leg = piece->leg, .offset = piece->offset - lead };
	int rc = 0;

	if (!volume->bounce)
		volume->bounce = lvwc_volume_buffer(BOUNCE_BYTES);
	if (!volume->bounce)
		return lvwc_fail_memory(volume->ctx);
	piece->size = LVWC_MIN(piece->size, BOUNCE_BYTES - lead);
	whole.size = (lead + piece->size + alignment - 1) / alignment * alignment;

	if (!writing || whole.size != piece->size)
		rc = transfer_aligned(volume->ctx, whole, volume->bounce, false);
	if (rc < 0)
		return rc;
	if (!writing) {
		memcpy(data, volume->bounce + lead, piece->size);
		return 0;
	}
	memcpy(volume->bounce + lead, data, piece->size);
	return transfer_aligned(volume->ctx, whole, volume->bounce, true);
}

static int transfer(struct lvwc_volume *volume, uint64_t offset, char *data, size_t size,
		    bool writing)
{
	if (offset > volume->bytes || size > volume->bytes - offset)
		return lvwc_fail(volume->ctx, -ERANGE,
				 "%zu bytes at %" PRIu64 " lie past the end of %s", size, offset,
				 volume->label);
	while (size > 0) {
		struct piece piece = locate(volume, offset, size);
		int rc = check_reach(volume, piece.leg, piece.offset + piece.size);

		if (rc < 0)
			return rc;
		if ((piece.offset | piece.size | (uintptr_t)data) % piece.leg->alignment == 0)
			rc = transfer_aligned(volume->ctx, piece, data, writing);
		else
			rc = transfer_bounced(volume, &piece, data, writing);
		if (rc < 0)
			return rc;
		offset += piece.size;
		data += piece.size;
		size -= piece.size;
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
		const struct leg *leg = &volume->legs[i];

		if (leg->fd >= 0 && fsync(leg->fd) < 0)
			return lvwc_fail_errno(volume->ctx, "cannot flush %s", leg->name);
	}
	return 0;
}
