/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "format/gpt/edit.h"

#include <fcntl.h>
#include <linux/blkpg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/clock.h"
#include "format/cache/stray_cache.h"
#include "format/cache/superblock.h"
#include "format/contents/signatures.h"
#include "format/gpt/gpt.h"
#include "format/gpt/gpt_store.h"
#include "format/gpt/room.h"
#include "format/metadata/lock.h"
#include "format/metadata/pv_read.h"
#include "system/device/holder.h"
#include "system/device/stack.h"
#include "system/device/sysfs.h"

#define POLL_MS 20
#define UDEV_NOTICES_MS 100
#define UDEV_VISIT_MS 3000
#define BRIEFLY_OPEN_MS 10000

struct edit {
	struct lvwc_ctx *ctx;
	struct lvwc_lock *lock;
	struct lvwc_disk disk;
	struct lvwc_gpt gpt;
	bool is_watched; /* udev will see that the device was written. */
	dev_t new_partition;
};

static int begin(struct edit *edit, dev_t disk)
{
	char path[LVWC_NODE_SIZE] = "";

	lvwc_stack_node(disk, path, sizeof(path));
	LVWC_TRY(lvwc_lock_device(edit->ctx, path, &edit->lock));
	return lvwc_gpt_read(edit->ctx, disk, &edit->gpt);
}

/*
 * When the node that udev watches is closed after writing, udev has the kernel drop the device's
 * partitions and read them again, or else probes each of them. A node of our own spares them that.
 */
static int open_for_writing(struct edit *edit)
{
	const dev_t disk = edit->gpt.disk;
	const struct lvwc_path node = lvwc_path("/dev/.lvwc-%u:%u", major(disk), minor(disk));

	unlink(node.text);
	edit->is_watched = mknod(node.text, S_IFBLK | S_IRUSR | S_IWUSR, disk) < 0 ||
			   lvwc_disk_open(&edit->disk, node.text, true) < 0;
	unlink(node.text);
	if (!edit->is_watched)
		return 0;
	lvwc_disk_release(&edit->disk);
	errno = -lvwc_disk_open(&edit->disk, edit->gpt.path, true);
	return errno ? lvwc_fail_errno(edit->ctx, "cannot write to %s", edit->gpt.path) : 0;
}

/* Gives -1 if the disk has none that can be opened. */
static int open_any_partition(dev_t disk)
{
	lvwc_foreach_device(at, LVWC_PARTITIONS_OF, disk) {
		int fd = open(lvwc_stack_name(at.device).text, O_RDONLY | O_CLOEXEC);

		if (fd >= 0)
			return fd;
	}
	return -1;
}

/* An older udev drops the events that come while the disk is locked. */
static void tell_udev(dev_t device)
{
	LVWC_AUTO(lvwc_fd_release)
	int fd = open(lvwc_sysfs_path(device, "uevent").text, O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		(void)!write(fd, "change", strlen("change"));
}

/* An open partition keeps the kernel from dropping them all, so that lvm might miss one. */
static void edit_release(struct edit *edit)
{
	uint64_t deadline = lvwc_now_ms() + UDEV_VISIT_MS;
	const bool was_opened = edit->disk.fd >= 0;
	int partition = edit->is_watched ? open_any_partition(edit->gpt.disk) : -1;

	/* The next command to get the lock would take us for another user of the disk. */
	if (!edit->is_watched)
		lvwc_disk_release(&edit->disk);
	lvwc_lock_release(&edit->lock);
	lvwc_disk_release(&edit->disk);
	if (partition >= 0) {
		lvwc_sleep_ms(UDEV_NOTICES_MS);
		close(partition);
	}
	if (!was_opened)
		return;
	tell_udev(edit->gpt.disk);
	if (edit->new_partition)
		tell_udev(edit->new_partition);
	while (access("/run/udev/queue", F_OK) == 0 && lvwc_now_ms() < deadline)
		lvwc_sleep_ms(POLL_MS);
}

static int tell_kernel(struct edit *edit, int operation, const struct lvwc_partition *partition)
{
	struct blkpg_partition bounds = { .start = (long long)partition->start_bytes,
					  .length = (long long)partition->size_bytes,
					  .pno = (int)partition->number };
	struct blkpg_ioctl_arg request = { .op = operation,
					   .datalen = sizeof(bounds),
					   .data = &bounds };

	return ioctl(edit->disk.fd, BLKPG, &request) < 0 ? -errno : 0;
}

static int add_to_kernel(struct edit *edit, const struct lvwc_partition *partition)
{
	if (!lvwc_partition_device(partition) &&
	    tell_kernel(edit, BLKPG_ADD_PARTITION, partition) < 0)
		return lvwc_fail_errno(edit->ctx, "the kernel does not take partition %u of %s",
				       partition->number, edit->gpt.path);
	edit->new_partition = lvwc_partition_device(partition);
	return 0;
}

/* After a kill, old bytes at its start would pass for someone's data, and it would be kept. */
static int clear_cachevol(struct edit *edit, const struct lvwc_partition *partition)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *cachevol = NULL;

	LVWC_TRY(lvwc_volume_open_part(edit->ctx, edit->gpt.path, edit->disk.fd,
				       partition->start_bytes + LVWC_PV_OVERHEAD,
				       partition->size_bytes - LVWC_PV_OVERHEAD, &cachevol));
	LVWC_TRY(lvwc_probe_wipe(edit->ctx, cachevol));
	return lvwc_image_erase(edit->ctx,
				&(struct lvwc_image){ .name = edit->gpt.path, .cache = cachevol });
}

/* An old superblock would one day pass for a dirty cache, and vgextend refuses a signature. */
static int clear_room(struct edit *edit, const struct lvwc_partition *partition)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *room = NULL;
	uint64_t start = edit->gpt.is_whole || edit->gpt.count ? partition->start_bytes : 0;
	uint64_t end = partition->start_bytes + partition->size_bytes;
	struct lvwc_stray_cache unused = { 0 };

	LVWC_TRY(lvwc_volume_open_part(edit->ctx, edit->gpt.path, edit->disk.fd, start, end - start,
				       &room));
	LVWC_TRY(lvwc_search_caches(edit->ctx, room, UINT64_MAX, LVWC_ERASE_THROUGHOUT, &unused));
	lvwc_volume_release(&room);
	LVWC_TRY(lvwc_volume_open_part(edit->ctx, edit->gpt.path, edit->disk.fd,
				       partition->start_bytes, partition->size_bytes, &room));
	LVWC_TRY(lvwc_probe_wipe(edit->ctx, room));
	return clear_cachevol(edit, partition);
}

/* udev, and any command of LVM's, opens it for a moment. */
static int delete_from_kernel(struct edit *edit, const struct lvwc_partition *partition)
{
	uint64_t deadline = lvwc_now_ms() + BRIEFLY_OPEN_MS;
	struct stat object = { .st_mode = S_IFBLK, .st_rdev = lvwc_partition_device(partition) };
	char holder[LVWC_MESSAGE_SIZE / 2];
	int rc;

	if (!object.st_rdev)
		return 0;
	while ((rc = tell_kernel(edit, BLKPG_DEL_PARTITION, partition)) == -EBUSY &&
	       lvwc_now_ms() < deadline && !edit->ctx->interrupted)
		lvwc_sleep_ms(POLL_MS);
	if (rc == -EBUSY)
		return lvwc_fail(edit->ctx, rc, "cannot delete partition %u of %s, which %s",
				 partition->number, edit->gpt.path,
				 lvwc_find_holder(&object, holder, sizeof(holder)) ? holder
										   : "is open");
	return rc == 0 ? 0
		       : lvwc_fail_errno(edit->ctx, "cannot delete partition %u of %s",
					 partition->number, edit->gpt.path);
}

static int check_blank(struct edit *edit, const struct lvwc_partition *partition)
{
	struct lvwc_contents contents;

	LVWC_TRY(lvwc_partition_contents(edit->ctx, &edit->gpt, partition, &contents));
	if (contents.signatures[0])
		return lvwc_fail(edit->ctx, -EEXIST, "partition %u of %s holds %s, and is kept",
				 partition->number, edit->gpt.path, contents.signatures);
	return 0;
}

/* Once the kernel has let it go, nobody can put anything on it. */
static int withdraw(struct edit *edit, const struct lvwc_partition *partition)
{
	int rc;

	LVWC_TRY(delete_from_kernel(edit, partition));
	rc = check_blank(edit, partition);
	if (rc < 0)
		(void)tell_kernel(edit, BLKPG_ADD_PARTITION, partition);
	return rc;
}

/* The next partition will start there, where a cached block could pass for someone's data. */
static int clear_freed_end(struct edit *edit, const struct lvwc_partition *partition,
			   const struct lvwc_partition *old)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *freed = NULL;
	const uint64_t start = partition->start_bytes + partition->size_bytes;
	const uint64_t end = old->start_bytes + old->size_bytes;

	if (start <= old->start_bytes || start >= end)
		return 0;
	LVWC_TRY(lvwc_volume_open_part(edit->ctx, edit->gpt.path, edit->disk.fd, start, end - start,
				       &freed));
	return lvwc_probe_wipe(edit->ctx, freed);
}

static int fail_changed(struct edit *edit)
{
	return lvwc_fail(edit->ctx, -EAGAIN, "another command has changed %s", edit->gpt.path);
}

int lvwc_partition_cut(struct lvwc_ctx *ctx, const struct lvwc_partition *partition,
		       const struct lvwc_partition *old, bool discards_cached_writes)
{
	LVWC_AUTO(edit_release) struct edit edit = { .ctx = ctx, .disk.fd = -1 };
	bool is_new = !partition->guid[0];
	struct lvwc_room room = { 0 };

	LVWC_TRY(begin(&edit, partition->disk));
	LVWC_TRY(lvwc_check_divisible(ctx, &edit.gpt));
	if (old && !(old = lvwc_gpt_find(&edit.gpt, old->guid)))
		return fail_changed(&edit);
	LVWC_TRY(is_new ? lvwc_find_room(ctx, &edit.gpt, old, partition->size_bytes,
					 discards_cached_writes, &room)
			: lvwc_check_remnant(ctx, &edit.gpt));
	if (is_new ? room.entry.number != partition->number ||
			     room.entry.start_bytes != partition->start_bytes ||
			     (room.cache.dirty_blocks && !discards_cached_writes)
		   : !lvwc_gpt_find(&edit.gpt, partition->guid))
		return fail_changed(&edit);
	LVWC_TRY(open_for_writing(&edit));
	if (old) {
		LVWC_TRY(withdraw(&edit, old));
		LVWC_TRY(clear_freed_end(&edit, partition, old));
	}
	if (is_new)
		LVWC_TRY(clear_room(&edit, partition));
	LVWC_TRY(lvwc_gpt_store(ctx, &edit.disk, &edit.gpt, is_new ? partition : NULL, old));
	return add_to_kernel(&edit, partition);
}

int lvwc_partition_unlabel(struct lvwc_ctx *ctx, const char *path)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;

	LVWC_TRY(lvwc_volume_open_fd(ctx, path, lvwc_open_unused(ctx, path, true), &volume));
	return lvwc_probe_wipe(ctx, volume);
}

struct lvwc_label_mark lvwc_read_label_mark(struct lvwc_ctx *ctx, const char *path)
{
	struct lvwc_label_mark mark = { 0 };
	struct lvwc_pv_on_disk on_disk;

	if (lvwc_pv_read_path(ctx, path, &on_disk) == 0) {
		memcpy(mark.pv_id, on_disk.label.pv_id, sizeof(mark.pv_id));
		mark.crc = on_disk.areas[0].area.slot.crc;
	}
	return mark;
}

/* The label goes last: after a kill, it is what shows that the blocks are of no volume. */
int lvwc_partition_clear(struct lvwc_ctx *ctx, const char *path, struct lvwc_label_mark seen)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	struct lvwc_stray_cache unused = { 0 };
	struct lvwc_label_mark now;

	LVWC_TRY(lvwc_volume_open_fd(ctx, path, lvwc_open_unused(ctx, path, true), &volume));
	now = lvwc_read_label_mark(ctx, path);
	if (strcmp(now.pv_id, seen.pv_id) != 0 || now.crc != seen.crc)
		return lvwc_fail(ctx, -EBUSY, "another command has changed %s; run this one again",
				 path);
	LVWC_TRY(lvwc_search_caches(ctx, volume, UINT64_MAX, LVWC_ERASE_THROUGHOUT, &unused));
	/* Any other signature is someone's data, and keeps the partition from being deleted. */
	return seen.pv_id[0] ? lvwc_probe_wipe(ctx, volume) : 0;
}

int lvwc_partition_delete(struct lvwc_ctx *ctx, const struct lvwc_partition *partition)
{
	LVWC_AUTO(edit_release) struct edit edit = { .ctx = ctx, .disk.fd = -1 };

	LVWC_TRY(begin(&edit, partition->disk));
	partition = lvwc_gpt_find(&edit.gpt, partition->guid);
	if (!partition)
		return 0;
	LVWC_TRY(lvwc_check_remnant(ctx, &edit.gpt));
	LVWC_TRY(open_for_writing(&edit));
	LVWC_TRY(withdraw(&edit, partition));
	return edit.gpt.count == 1 && !edit.gpt.is_foreign
		       ? lvwc_gpt_erase(ctx, &edit.disk, &edit.gpt)
		       : lvwc_gpt_store(ctx, &edit.disk, &edit.gpt, NULL, partition);
}
