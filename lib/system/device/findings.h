/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the probes of devices, boot loaders and the archive find. Types only. */
#pragma once

#include "core/util.h"

struct lvwc_contents {
	char signatures[128];     /* all that libblkid sees, such as "xfs" or "gpt, PMBR"; or "" */
	char partition_table[16]; /* such as "gpt", when read with the given sector size; or "" */
	uint32_t block_size;      /* the smallest I/O that the contents use; 0 when unknown */
	bool blank;               /* no signature, and nothing but zeros where we looked */
};

/* What lies under a PV, looking through partitions and device-mapper. */
struct lvwc_media {
	bool dax;               /* as stock LVM tests it, to choose the mode */
	bool page_aligned;      /* false for a partition that DAX cannot map */
	char volatile_why[128]; /* such as "a RAM disk"; "" when it keeps its data */
	bool unarmed;           /* a DIMM beneath it; volatile_why is then set too */
	char slow_mode[16];     /* "raw" or "sector" for pmem that could have DAX and has not */
	char namespace_name[32];
	dev_t pmem_disk;     /* of that namespace */
	bool health_unknown; /* Persistent memory beneath it has no way to report its health. */
	bool unmonitored;    /* Not even its firmware flags a failure. */
	bool asynchronous;   /* DAX that needs a flush by the host, as virtio-pmem has */
};

struct lvwc_md_superblock {
	bool is_side;   /* of a redundant array; nothing else is set otherwise */
	bool is_marked; /* as stale */
	uint8_t uuid[16];
	char name[40];
	uint64_t events;
	uint32_t number;       /* of this device in the array */
	uint64_t left_numbers; /* a bit for each number that has no place in the array */
	const char *update;    /* what mdadm must update, to take that mark off */
};

struct lvwc_memory {
	uint64_t total_bytes;
	uint64_t available_bytes;
	bool cannot_be_locked; /* by this process */
};

#define LVWC_PLACE_BYTES (128 * LVWC_KIB)

/* What a cache has to write back, and how widely that is spread over the origin. */
struct lvwc_backlog {
	uint64_t bytes;
	uint64_t places; /* the stretches of LVWC_PLACE_BYTES that it touches */
};

struct lvwc_hidden_pv {
	/* From the weakest finding to the strongest. */
	enum lvwc_whereabouts {
		LVWC_PV_GONE,
		LVWC_PV_PERHAPS_INSIDE, /* something that is large enough cannot be looked into */
		LVWC_PV_INSIDE,         /* its label is in something that is not opened */
		LVWC_PV_IN_SIGHT,       /* a device or file starts with its label */
	} whereabouts;
	char place[512];   /* like "/dev/sdb, a locked LUKS device" */
	char remedy[1024]; /* like "open it with cryptsetup" */
};

struct lvwc_grub_use {
	enum {
		LVWC_GRUB_NO_SIGN,
		LVWC_GRUB_PERHAPS,
		LVWC_GRUB_READS_IT
	} verdict;
	char evidence[512]; /* words that follow the volume's name */
};

struct lvwc_stray_cache {
	char device[128];      /* the one that was asked about, or a partition of it */
	uint64_t start_sector; /* of its superblock */
	uint64_t dirty_blocks; /* 0 when there is none, or it is clean */
	bool made_by_lvm;      /* it follows what is left of LVM metadata with a writecache */
};
