/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The SSDs in the list of devices, and the room that each device has for a cache. */
#pragma once

#include "probe/pmem/item.h"

/* Adds every disk that is no persistent memory. */
void lvwc_add_disks(struct lvwc_pmem_list *list);
/* Adds the room outside volume groups. It needs the users. */
void lvwc_find_vacancies(struct lvwc_pmem_list *list, struct lvwc_pmem *device);
/* Whether it is a disk that neither holds a cache nor is an SSD. It needs the users. */
bool lvwc_is_plain_disk(const struct lvwc_pmem *device);
/* Leaves only the disks that hold a cache, could, or have a problem. */
void lvwc_drop_idle_disks(struct lvwc_pmem_list *list);
