/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is known of the partitions that lvwc cuts for caches. Types only. */
#pragma once

#include "system/device/device.h"
#include "system/device/findings.h"

#define LVWC_MAX_PARTITIONS 128
#define LVWC_PV_OVERHEAD LVWC_MIB /* what lvm keeps by default for the label and the metadata */
#define LVWC_REMEDIES_SIZE 3072
#define LVWC_GUID_SIZE 37
#define LVWC_NODE_SIZE 64 /* a path such as /dev/pmem0p1 */

struct lvwc_partition {
	dev_t disk;
	unsigned number; /* from 1 */
	uint64_t start_bytes;
	uint64_t size_bytes;
	bool is_ours; /* by its type */
	char guid[LVWC_GUID_SIZE];
	char owner[LVWC_ID_SIZE]; /* the UUID of the volume that it was cut for */
};

/* A whole device, and the partitions in its GPT. Without a GPT it has none. */
struct lvwc_gpt {
	dev_t disk;
	char path[LVWC_NODE_SIZE];
	uint64_t size_bytes;
	unsigned sector_size;
	/* Only a table that was being made or erased lacks the MBR that shows it to the kernel. */
	bool is_whole;
	/* We did not make it, or it has another's partition or boot code. It is never erased. */
	bool is_foreign;
	bool is_damaged; /* Its copies differ, one is missing, or an entry is out of its bounds. */
	bool ends_early; /* The device has grown since the table was written. */
	unsigned slots;  /* the highest number that a new partition may have */
	struct lvwc_byte_range {
		uint64_t start_bytes;
		uint64_t size_bytes;
	} usable, in_mbr[4]; /* A hybrid MBR has partitions of its own. */
	size_t count;
	struct lvwc_partition partitions[LVWC_MAX_PARTITIONS];
};

enum lvwc_partition_use {
	LVWC_PARTITION_BLANK,
	LVWC_PARTITION_ORPHAN, /* a PV of no VG, or one that has left ours and still has its
				  metadata */
	LVWC_PARTITION_TAKEN,
};

struct lvwc_found_partition {
	struct lvwc_partition entry;
	struct lvwc_device device; /* While the kernel lacks it, its number is 0 or the disk's. */
	char path[LVWC_NODE_SIZE];
	char disk_path[LVWC_NODE_SIZE];
	bool is_ready; /* Its table is whole, and the kernel has it. */
	bool is_in_devices_file;
	enum lvwc_partition_use use;           /* while it is not a PV of our VG */
	struct lvwc_found_partition *replaces; /* the one whose number and room a new one takes */
	struct lvwc_found_partition *next;
};

/* Where a new partition would go, and what lies there. */
struct lvwc_room {
	struct lvwc_partition entry; /* Its number is 0 when it does not fit. */
	uint64_t largest_bytes;      /* that would fit */
	unsigned reached_limit;      /* the number of partitions, if the table takes no more */
	bool is_foreign;             /* It takes free space of a table that is not ours. */
	bool is_first;               /* The table has none of our partitions yet. */
	struct lvwc_contents contents;
	uint64_t contents_start_bytes;
	struct lvwc_stray_cache cache;
	char remedies[LVWC_REMEDIES_SIZE]; /* if it does not fit: lines on how to make room */
};
