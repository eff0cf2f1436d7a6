/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The machine's persistent memory and SSDs. The list owns every struct and string here, and the
 * structs may grow at their ends. What the hardware does not report is unknown, never healthy: a
 * number is then -1 and a string NULL. Lists of pointers end with NULL.
 */
#ifndef LVWC_PUBLIC_PMEM_H
#define LVWC_PUBLIC_PMEM_H

#include <lvwc/context.h>
#include <sys/types.h>

/* From best to worst. */
enum lvwc_pmem_health {
	LVWC_PMEM_OK,
	LVWC_PMEM_UNKNOWN,
	LVWC_PMEM_NON_CRITICAL,
	LVWC_PMEM_CRITICAL,
	LVWC_PMEM_FATAL,
};

struct lvwc_dimm {
	const char *name; /* "nmem0" */
	const char *id;
	enum lvwc_pmem_health health; /* critical at least when unarmed or with a failure */
	bool unarmed;                 /* it would lose its contents with the power */
	const char *const
		*failures; /* what the firmware flags: "save", "restore", "flush", "map" */
	int life_used_percent;
	int spares_percent;
	int64_t dirty_shutdowns;
};

struct lvwc_pmem_problem {
	const char *kind; /* a stable word; see lvwc-devices(8) */
	const char *text;
	const char *command; /* the command that fixes it, or NULL */
	bool erases_data;    /* running the command erases data */
};

/* Where a new cache could go. */
struct lvwc_pmem_room {
	const char *device;   /* for --cachedevice: the device, a partition, or a PV on them */
	const char *vg;       /* whose PV that is; NULL if any volume group could take it */
	uint64_t bytes;       /* the largest cache, before it is rounded down to extents */
	bool needs_partition; /* It is free space in a GPT, for --partition. */
	bool may_hold_data;   /* It has no signature, but is not known to be empty. */
};

/* A namespace, a region that has none to show, or a disk. */
struct lvwc_pmem {
	const char *name; /* "namespace0.0", or "region0" */
	const char *region;
	const char *device; /* "/dev/pmem0"; NULL without a block device */
	dev_t number;       /* 0 without one */
	const char *mode;   /* "fsdax", "raw", "sector" or "devdax" */
	bool enabled;
	int64_t size_bytes;
	int numa_node;
	const char *persistence_domain; /* "cpu_cache", "memory_controller" or "none" */
	const char *volatile_why;       /* NULL unless it is known to lose data with the power */
	int64_t bad_blocks;             /* 512-byte sectors */
	enum lvwc_pmem_health health;   /* of its worst DIMM; unknown without one */
	bool unarmed;                   /* any of its DIMMs */
	const struct lvwc_dimm *const *dimms;
	const char *const *vgs;    /* NULL unless LVWC_PMEM_USERS found out */
	const char *const *caches; /* "vg/lv" of the volumes cached here; NULL likewise */
	const struct lvwc_pmem_problem *const *problems;
	const char *const *other_caches; /* mappings cached here that are not LVM's; or NULL */
	const struct lvwc_pmem_room *const *rooms; /* NULL unless LVWC_PMEM_SSDS found out */
	bool is_disk;      /* It is no persistent memory, so has no region, mode, DIMM or health. */
	bool is_ssd;       /* a disk that the kernel calls neither rotating nor removable */
	const char *model; /* of a disk */
};

/* Also finds each one's users, in LVM's metadata too. Without it: no lock, no disk I/O, no lvm. */
#define LVWC_PMEM_USERS 1U
/* Also that, each one's room, and at the end the disks that hold a cache and the SSDs that could.
 */
#define LVWC_PMEM_SSDS 2U

struct lvwc_pmem_list;

/* A machine without persistent memory gives an empty list. */
LVWC_EXPORT int lvwc_pmem_list(struct lvwc_ctx *ctx, unsigned flags, struct lvwc_pmem_list **out);
LVWC_EXPORT void lvwc_pmem_list_free(struct lvwc_pmem_list *list);
/* NULL past the last. */
LVWC_EXPORT const struct lvwc_pmem *lvwc_pmem_get(const struct lvwc_pmem_list *list, size_t index);
/* Whether the block device is this one, or lies on it through partitions, device-mapper or md. */
LVWC_EXPORT bool lvwc_pmem_is_under(const struct lvwc_pmem *pmem, dev_t device);
/* "ok", "unknown", "non-critical", "critical" or "fatal". */
LVWC_EXPORT const char *lvwc_pmem_health_name(enum lvwc_pmem_health health);
/* {"devices": [...], "ssds": [...]}, as lvwc-devices(8) describes. The list owns the text. */
LVWC_EXPORT const char *lvwc_pmem_list_json(struct lvwc_pmem_list *list);

#endif
