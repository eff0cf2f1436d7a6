/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Direct I/O on the bytes of an LV, past the page cache, with or without device-mapper. */
#pragma once

#include "format/metadata/vg.h"

struct lvwc_volume;

/*
 * Opens a linear or striped LV through its PVs. The VG must outlive it. With a PV missing or an
 * image file cut short it still opens, and I/O fails on the parts that are not there.
 */
int lvwc_volume_open_lv(const struct lvwc_lv *lv, bool writable, struct lvwc_volume **out);
/* Opens a whole device. Takes over `fd`, also on failure, or passes it on if it is an error. */
int lvwc_volume_open_fd(struct lvwc_ctx *ctx, const char *name, int fd, struct lvwc_volume **out);
/* Opens some bytes of a device. The caller keeps `fd`, which is turned to direct I/O. */
int lvwc_volume_open_part(struct lvwc_ctx *ctx, const char *name, int fd, uint64_t start,
			  uint64_t size, struct lvwc_volume **out);
/* Closes, frees and sets *volume to NULL. Fits LVWC_AUTO. */
void lvwc_volume_release(struct lvwc_volume **volume);

uint64_t lvwc_volume_bytes(const struct lvwc_volume *volume);
const char *lvwc_volume_label(const struct lvwc_volume *volume); /* for messages */
/* The largest logical sector beneath it: what one read error takes away. */
unsigned lvwc_volume_sector_size(const struct lvwc_volume *volume);
/* Fails, naming the device, when a part of the volume is not there. */
int lvwc_volume_check_whole(struct lvwc_volume *volume);

/*
 * Finds the device or file that has a byte of it, and the rest of that stretch. Gives false if that
 * is missing. The volume keeps owning *fd.
 */
bool lvwc_volume_locate(struct lvwc_volume *volume, uint64_t offset, int *fd,
			struct lvwc_stretch *stretch);

/* Any offset, size and buffer will do; aligned ones are faster. */
int lvwc_volume_read(struct lvwc_volume *volume, uint64_t offset, void *buffer, size_t size);
int lvwc_volume_write(struct lvwc_volume *volume, uint64_t offset, const void *buffer, size_t size);
int lvwc_volume_sync(struct lvwc_volume *volume);
