/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checksums of what lies on a PV's device. */
#pragma once

#include "core/util.h"

/* That of LVM's labels, area headers and metadata texts. */
uint32_t lvwc_crc(const void *data, size_t size);
uint32_t lvwc_gpt_crc(const void *data, size_t size);
/* Changes the four bytes at `spare`, which lie within the data, to give it the checksum `crc`. */
void lvwc_gpt_crc_force(const void *data, size_t size, uint8_t *spare, uint32_t crc);
