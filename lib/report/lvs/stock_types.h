/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the table of stock lvs from json_std, whose cells are numbers and lists as well as text. */
#pragma once

#include "report/lvs/stock_table.h"

/* A failure may still leave rows. The caller puts the table's `json`. */
int lvwc_stock_types_read(struct lvwc_lvs_request *request, const struct lvwc_stock_query *query,
			  struct lvwc_stock_table *table);
