/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Namespaces, regions and DIMMs as libndctl describes them. */
#pragma once

#include "pmem/item.h"

int lvwc_pmem_enumerate(struct lvwc_pmem_list *list);
