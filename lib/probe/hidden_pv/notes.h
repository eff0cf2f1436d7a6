/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of one search for a PV, and how its findings are noted. */
#pragma once

#include "core/text.h"
#include "format/metadata/vg.h"
#include "system/device/direct_io.h"
#include "system/device/findings.h"

/* A device or file, or a part of one. */
struct place {
	const char *path;
	dev_t number; /* 0 for a file */
	uint64_t offset;
	uint64_t size;
	uint64_t reach; /* how much of it is contiguous from the offset on */
	unsigned depth;
	bool is_guess;      /* It comes of reading a table in sectors that are not the disk's. */
	const char *name;   /* of the outermost thing to open; NULL for a whole device or file */
	const char *remedy; /* how to open that */
};

struct search {
	const struct lvwc_vg *vg;
	const struct lvwc_pv *pv;
	dev_t last_seen;       /* the block device that now has the PV's last path, or 0 */
	uint64_t bytes;        /* that the PV needs */
	uint64_t device_bytes; /* that its device had */
	bool inside;
	bool labels_only; /* in files that nobody named, a doubt means nothing */
	struct lvwc_hidden_pv *out;
	struct dm_pool *pool;
	struct other_pv *pvs;
	struct other_vg *vgs;
	uint64_t raid_bytes;
	unsigned parts;
	bool out_of_memory;
};

/* Formats a text that lasts as long as the search. */
#define TEXT(search, ...) lvwc_search_keep(search, lvwc_pool_printf((search)->pool, __VA_ARGS__))

const char *lvwc_search_keep(struct search *search, const char *text);
/* Keeps the strongest finding. Doubts add up, for as long as their text fits. */
void lvwc_note_place(struct search *search, enum lvwc_whereabouts whereabouts, const char *place,
		     const char *remedy);
void lvwc_note_closed(struct search *search, enum lvwc_whereabouts whereabouts,
		      const struct place *place, const char *what, const char *remedy);
bool lvwc_was_last_seen(const struct search *search, const struct place *place);
/* A failing device may report any size, and a copy may have been cut short. */
bool lvwc_has_room(const struct search *search, const struct place *place);
void lvwc_note_unreadable(struct search *search, const struct place *place, const char *what);
int lvwc_open_place(const struct place *place, struct lvwc_disk *disk);
