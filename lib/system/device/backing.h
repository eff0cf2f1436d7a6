/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The block device that holds a file, and stacks that lead through loop devices. */
#pragma once

#include "system/device/stack.h"

/* The block device at `path`, or else the one whose filesystem has that file; or 0. */
dev_t lvwc_device_at(const char *path);
/* The device that holds a loop device's file. Gives 0 for any other device. */
dev_t lvwc_loop_backing(dev_t device);
typedef bool (*lvwc_stack_visit_fn)(dev_t device, void *data);
/* Visits the device and all beneath it, through loop devices too, until a visit gives true. */
bool lvwc_backing_walk(dev_t device, lvwc_stack_visit_fn visit, void *data);
/* A visit that gives true for the device whose number is at `wanted`. */
bool lvwc_is_device(dev_t device, void *wanted);
/* Whether the data of `upper` ends up on `lower`. */
bool lvwc_is_backed_by(dev_t upper, dev_t lower);
