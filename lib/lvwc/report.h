/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looking at caches: tables in the manner of lvs(8), and what the kernel says right now. */
#ifndef LVWC_PUBLIC_REPORT_H
#define LVWC_PUBLIC_REPORT_H

#include <lvwc/context.h>
#include <sys/types.h>

/* Each means what the lvs(8) option means. Zero what you do not need. Lists end with NULL. */
struct lvwc_report_options {
	size_t struct_size; /* sizeof(struct lvwc_report_options) */

	const char *const *volumes; /* VGs, volumes and @tags; none for all */
	const char *const *fields;  /* each -o in turn */
	const char *select;
	const char *sort;
	const char *units;
	const char *separator;
	const char *format;            /* "basic", "json" or "json_std" */
	const char *const *stock_args; /* flags that stock lvs applies, such as "--segments" */

	bool all;
	bool aligned;
	bool nameprefixes;
	bool noheadings;
	bool nosuffix;
	bool rows;
	bool unbuffered;
	bool unquoted;
	bool verbose;
	/* Stock's rows and columns even without `fields`, in place of the list of caches. */
	bool as_stock;
	/* This was padding in 1.0, so it may hold anything. New members go after it. */
	char unused[sizeof(void *) - 2];

	const char *headings; /* "none", "abbrev" or "full" */
};

/*
 * The report, as text that the caller frees. When only some volumes could be listed, it fails
 * and still gives the text for those; otherwise *text is NULL on failure.
 */
LVWC_EXPORT int lvwc_report_lvs(struct lvwc_ctx *ctx, const struct lvwc_report_options *options,
				char **text);
/* False when stock lvs can make this report by itself. */
LVWC_EXPORT bool lvwc_report_is_ours(struct lvwc_ctx *ctx,
				     const struct lvwc_report_options *options);
/* Whether any word in the text is a field that stock lvs lacks. */
LVWC_EXPORT bool lvwc_report_mentions_field(const char *text);
/* The fields that need no stock lvs, by index. NULL past the last. */
LVWC_EXPORT const char *lvwc_report_field_name(size_t index);

/* What the kernel says of the running caches at one moment, in the order of their names. */
struct lvwc_status;
struct lvwc_cache_status;

/* The values are the exit codes of a monitoring plugin. */
enum lvwc_severity {
	LVWC_SEVERITY_OK,
	LVWC_SEVERITY_WARNING,
	LVWC_SEVERITY_CRITICAL,
};

/* A state worth knowing of. The library allocates these, and may add members at the end. */
struct lvwc_finding {
	enum lvwc_severity severity;
	const char *code;   /* a stable word such as "draining" */
	const char *text;   /* what is the matter */
	const char *remedy; /* what to do about it; "" when there is nothing to do */
};

struct lvwc_status_options {
	size_t struct_size; /* sizeof(struct lvwc_status_options) */

	const char *const *volumes;  /* VGs, volumes, @tags and cache devices; none for all */
	const char *const *expected; /* volumes that must have a running cache */
	/* A named volume without a running cache is left out. Otherwise it is -ENODATA. */
	bool allow_absent;
	/* Asks the firmware of each NVDIMM under a cache for its health, which takes longer. */
	bool ask_dimms;
	/* An earlier reading. Gives rates, and shows which caches have gone since. */
	const struct lvwc_status *previous;
	/*
	 * If an md array above a cache needs repair, looks on the disks for the side that it lacks
	 * and for a free cache device, so that the finding can name them. That may take six
	 * seconds.
	 */
	bool find_sides;
	char reserved[sizeof(void *) - 1];
};

/*
 * Only for a @tag and `find_sides` does it take a lock, run lvm or read metadata. Otherwise it
 * reads no disk, except for lvm.conf if a volume is named by a path outside /dev. `options` may be
 * NULL.
 */
LVWC_EXPORT int lvwc_status_read(struct lvwc_ctx *ctx, const struct lvwc_status_options *options,
				 struct lvwc_status **out);
LVWC_EXPORT void lvwc_status_free(struct lvwc_status *status);

/* These give NULL past the last one. The status owns what they give. */
LVWC_EXPORT const struct lvwc_cache_status *lvwc_status_cache(const struct lvwc_status *status,
							      size_t index);
/* The caches that LVM did not make. Each has its mapping's name in place of "vg/lv". */
LVWC_EXPORT const struct lvwc_cache_status *
lvwc_status_other_cache(const struct lvwc_status *status, size_t index);
/* "vg/lv" of each cache that was expected or in the previous reading, and is not running. */
LVWC_EXPORT const char *lvwc_status_absent(const struct lvwc_status *status, size_t index);
LVWC_EXPORT const struct lvwc_finding *
lvwc_cache_status_finding(const struct lvwc_cache_status *cache, size_t index);

LVWC_EXPORT const char *lvwc_cache_status_volume(const struct lvwc_cache_status *cache); /* vg/lv */
LVWC_EXPORT const char *lvwc_cache_status_mode(const struct lvwc_cache_status *cache);
/* The code of its gravest finding; else "ok", or "unknown" if its memory reports nothing. */
LVWC_EXPORT const char *lvwc_cache_status_health(const struct lvwc_cache_status *cache);
LVWC_EXPORT bool lvwc_cache_status_is_other(const struct lvwc_cache_status *cache);
/* The first disk under its origin; 0 when unknown. */
LVWC_EXPORT dev_t lvwc_cache_status_disk(const struct lvwc_cache_status *cache);

enum lvwc_side {
	LVWC_SIDE_ORIGIN,
	LVWC_SIDE_CACHE,
};

/* Visits the path of each PV under one side; for a cache that LVM did not make, of its device. */
LVWC_EXPORT void lvwc_cache_status_devices(const struct lvwc_cache_status *cache,
					   enum lvwc_side side,
					   void (*visit)(const char *path, void *data), void *data);
/*
 * A cache counts from when its table was loaded. This gives the first and the last such time among
 * all on this machine, in seconds since the epoch. False when that is unknown, as in a container.
 */
LVWC_EXPORT bool lvwc_counted_since(int64_t *earliest, int64_t *latest);
/* A numeric lvs field without its prefix, such as "used_blocks". False when it is unknown. */
LVWC_EXPORT bool lvwc_cache_status_value(const struct lvwc_cache_status *cache, const char *key,
					 uint64_t *value);

/* Over the time since the previous reading. */
enum lvwc_rate {
	LVWC_RATE_WRITES,              /* requests a second, to the volume */
	LVWC_RATE_WRITE_BYTES,         /* a second */
	LVWC_RATE_WRITE_REQUEST_BYTES, /* the mean size of one */
	LVWC_RATE_READS,
	LVWC_RATE_READ_BYTES,
	LVWC_RATE_READ_REQUEST_BYTES,
	LVWC_RATE_ORIGIN_WRITES,
	LVWC_RATE_ORIGIN_WRITE_BYTES,
	LVWC_RATE_ORIGIN_REQUEST_BYTES,
	LVWC_RATE_WRITE_HIT_RATIO, /* from 0 to 1 */
	LVWC_RATE_READ_HIT_RATIO,
	LVWC_RATE_WRITER_WAITS,  /* a second */
	LVWC_RATE_WRITE_LATENCY, /* the mean, in microseconds */
	LVWC_RATE_READ_LATENCY,
	LVWC_RATE_ORIGIN_WRITE_LATENCY,
	LVWC_RATE_ORIGIN_READ_LATENCY,
	LVWC_RATE_ORIGIN_READS,
	LVWC_RATE_ORIGIN_READ_BYTES,
};

/* Never negative. False when it is unknown, as in a first reading. */
LVWC_EXPORT bool lvwc_cache_status_rate(const struct lvwc_cache_status *cache, enum lvwc_rate rate,
					double *value);

/* The formats of lvwc-status(8), lvwc-health(8) and lvwc-metrics(8). The caller frees the text. */
LVWC_EXPORT int lvwc_status_json(struct lvwc_ctx *ctx, const struct lvwc_status *status,
				 char **text);
LVWC_EXPORT int lvwc_status_health(struct lvwc_ctx *ctx, const struct lvwc_status *status,
				   enum lvwc_severity *severity, char **text);
LVWC_EXPORT int lvwc_status_health_json(struct lvwc_ctx *ctx, const struct lvwc_status *status,
					enum lvwc_severity *severity, char **text);
LVWC_EXPORT int lvwc_status_metrics(struct lvwc_ctx *ctx, const struct lvwc_status *status,
				    char **text);
/* Replaces the file in one step, readable by all. On failure the old file stays. */
LVWC_EXPORT int lvwc_status_save_metrics(struct lvwc_ctx *ctx, const struct lvwc_status *status,
					 const char *path);

#endif
