/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings of the form KEY=VALUE, in shell-like files and on the kernel's command line. */
#pragma once

#include "core/files.h"

/* Takes the values in the order of the files. A visit that gives true ends the search. */
typedef bool (*lvwc_boot_setting_fn)(const char *value, const char *file, void *data);

/* `files` is a pattern with braces, and `key` ends with "=". */
bool lvwc_boot_each_setting(const char *files, const char *key, lvwc_boot_setting_fn visit,
			    void *data);

struct lvwc_boot_setting {
	char value[256]; /* "" if no file has the key */
	char file[128];
};

/* The last value, which is the one that counts. */
struct lvwc_boot_setting lvwc_boot_setting(const char *files, const char *key);

/* The path in /dev that a value such as UUID=... stands for. Any other value is copied. */
void lvwc_boot_device_path(const char *value, char *path, size_t size);
