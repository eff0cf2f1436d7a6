// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Makes synchronous writes, records which were acknowledged, and verifies them later.
 *
 *   ackwriter write|write-buffered|verify|verify-singly LEDGER OFFSET PATH
 *
 * The ledger is memory shared with the host, so it outlives a power cut. The host describes the
 * load in it beforehand and reads the figures from it at any time: see writer.py.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define LEDGER_BYTES (4U << 20)
#define CHUNK_BYTES (1U << 20)
#define SECTOR_BYTES 512U
#define SECTOR_WORDS (SECTOR_BYTES / sizeof(uint64_t))
#define PRIME 2654435761U
#define LOSSES_SHOWN 10

struct ledger {
	uint64_t seed, blocks, block_size, offset, stride, count, pause_us, in_turn, read_back;
	uint64_t acked, failed, longest_ns, total_ns;
	uint64_t stale; /* blocks found wrong when read back */
	uint64_t audit; /* set by the host, and cleared once every block was read back */
	/* Each write of a block has the next generation. 0 is "never written". */
	struct {
		uint32_t tried, acked;
	} block[];
};

static volatile sig_atomic_t stopping;

static void stop(int number)
{
	stopping = number;
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
	value = (value ^ value >> 29) * 0x9e3779b97f4a7c15U;
	return value ^ value >> 32;
}

static void fill_sector(uint64_t *words, uint64_t seed, uint64_t position, uint64_t generation)
{
	uint64_t pattern = mix(seed ^ mix(position) ^ generation << 40);

	words[0] = generation;
	for (size_t i = 1; i < SECTOR_WORDS; i++)
		words[i] = pattern + i;
}

static uint64_t position_of(const volatile struct ledger *ledger, uint64_t index)
{
	return ledger->offset + index * ledger->stride * ledger->block_size;
}

/* A write that was never acknowledged may have reached any of its sectors, or none. */
static bool block_is_whole(const volatile struct ledger *ledger, uint64_t index,
			   const uint64_t *words)
{
	uint64_t expected[SECTOR_WORDS];

	for (uint64_t at = 0; at < ledger->block_size; at += SECTOR_BYTES, words += SECTOR_WORDS) {
		if (words[0] < ledger->block[index].acked || words[0] > ledger->block[index].tried)
			return false;
		fill_sector(expected, ledger->seed, position_of(ledger, index) + at, words[0]);
		if (memcmp(expected, words, SECTOR_BYTES) != 0)
			return false;
	}
	return true;
}

static void show_loss(const volatile struct ledger *ledger, uint64_t index, const uint64_t *words)
{
	warnx("block %" PRIu64 ": generation %" PRIu32 " was acknowledged, found %" PRIu64, index,
	      ledger->block[index].acked, words[0]);
}

static bool timed_io(volatile struct ledger *ledger, int fd, uint64_t index, uint64_t *buffer,
		     bool writing)
{
	off_t position = (off_t)position_of(ledger, index);
	size_t size = ledger->block_size;
	uint64_t start = now_ns();
	ssize_t done =
		writing ? pwrite(fd, buffer, size, position) : pread(fd, buffer, size, position);
	uint64_t waited = now_ns() - start;

	if (writing)
		ledger->total_ns += waited;
	if (waited > ledger->longest_ns)
		ledger->longest_ns = waited;
	return done == (ssize_t)size;
}

static bool read_back(volatile struct ledger *ledger, int fd, uint64_t index, uint64_t *buffer)
{
	if (!ledger->block[index].acked)
		return true;
	if (!timed_io(ledger, fd, index, buffer, false))
		return false;
	if (!block_is_whole(ledger, index, buffer) && ledger->stale++ < LOSSES_SHOWN)
		show_loss(ledger, index, buffer);
	return true;
}

static void audit(volatile struct ledger *ledger, int fd, uint64_t *buffer)
{
	for (uint64_t index = 0; index < ledger->blocks; index++)
		if (!read_back(ledger, fd, index, buffer) && !ledger->failed++)
			warn("the first failed read");
	ledger->audit = 0;
}

static bool write_block(volatile struct ledger *ledger, int fd, uint64_t index, uint64_t *buffer)
{
	uint64_t position = position_of(ledger, index);
	uint32_t generation;

	/* The next write would hide the loss of the last one. */
	if (ledger->read_back && !read_back(ledger, fd, index, buffer))
		return false;
	generation = ++ledger->block[index].tried;
	for (uint64_t at = 0; at < ledger->block_size; at += SECTOR_BYTES)
		fill_sector(buffer + at / sizeof(*buffer), ledger->seed, position + at, generation);
	if (!timed_io(ledger, fd, index, buffer, true))
		return false;
	ledger->block[index].acked = generation;
	return true;
}

static int write_blocks(volatile struct ledger *ledger, int fd, uint64_t *buffer)
{
	for (uint64_t done = 0; !stopping && (!ledger->count || done < ledger->count); done++) {
		uint64_t turn = ledger->acked + ledger->failed;
		uint64_t index = ledger->in_turn ? turn * PRIME : mix(ledger->seed + turn);
		bool written = write_block(ledger, fd, index % ledger->blocks, buffer);

		if (written)
			ledger->acked++;
		else if (!ledger->failed++)
			warn("the first failed write");
		if (ledger->audit)
			audit(ledger, fd, buffer);
		if (!written || ledger->pause_us)
			usleep(written ? (useconds_t)ledger->pause_us : 20000);
	}
	return 0;
}

static int verify_blocks(const volatile struct ledger *ledger, int fd, uint64_t *buffer,
			 uint64_t chunk)
{
	uint64_t end = position_of(ledger, ledger->blocks - 1) + ledger->block_size;
	uint64_t first = 0;
	uint64_t loaded = 0;
	uint64_t checked = 0;
	uint64_t lost = ledger->stale;

	for (uint64_t index = 0; index < ledger->blocks; index++) {
		uint64_t position = position_of(ledger, index);
		const uint64_t *words;

		if (!ledger->block[index].acked)
			continue;
		if (position + ledger->block_size > first + loaded) {
			uint64_t size = end - position < chunk ? end - position : chunk;
			ssize_t got = pread(fd, buffer, size, (off_t)position);

			if (got < 0)
				err(2, "reading at byte %" PRIu64, position);
			memset((char *)buffer + got, 0, size - (uint64_t)got);
			first = position;
			loaded = size;
		}
		words = buffer + (position - first) / sizeof(*buffer);
		checked++;
		if (!block_is_whole(ledger, index, words) && lost++ < LOSSES_SHOWN)
			show_loss(ledger, index, words);
	}
	printf("%" PRIu64 " %" PRIu64 "\n", checked, lost);
	return 0;
}

int main(int argc, char **argv)
{
	static _Alignas(4096) uint64_t buffer[CHUNK_BYTES / sizeof(uint64_t)];
	struct ledger *ledger;
	bool buffered;
	bool writing;
	int fd;

	if (argc != 5)
		errx(2, "usage: ackwriter write|write-buffered|verify|verify-singly LEDGER OFFSET "
			"PATH");
	buffered = strcmp(argv[1], "write-buffered") == 0;
	writing = buffered || strcmp(argv[1], "write") == 0;
	fd = open(argv[2], O_RDWR);
	if (fd < 0)
		err(2, "%s", argv[2]);
	ledger = mmap(NULL, LEDGER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		      strtol(argv[3], NULL, 10));
	if (ledger == MAP_FAILED)
		err(2, "%s", argv[2]);
	fd = open(argv[4], (buffered ? 0 : O_DIRECT) | (writing ? O_RDWR | O_DSYNC : O_RDONLY));
	if (fd < 0 || signal(SIGTERM, stop) == SIG_ERR)
		err(2, "%s", argv[4]);
	if (writing)
		return write_blocks(ledger, fd, buffer);
	return verify_blocks(ledger, fd, buffer,
			     strcmp(argv[1], "verify") == 0 ? CHUNK_BYTES : ledger->block_size);
}
