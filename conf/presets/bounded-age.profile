# SPDX-License-Identifier: LGPL-2.1-or-later
# Write every block back within about 30 seconds.
#
# Below the high watermark the kernel writes nothing back, however long the volume is idle.
# This bounds how far the origin lags, as long as it keeps up, and so keeps a detach short.
# It does not make the origin consistent without its cache.
allocation {
	cache_settings {
		writecache {
			max_age = 30000
		}
	}
}
