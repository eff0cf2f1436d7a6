/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mapping of an LV's bytes onto its PVs. */
#include "scratch.h"

#define PV_COUNT 3
#define PV_SECTORS 2048
#define MOST_SEGMENTS 5

struct layout {
	struct scratch files[PV_COUNT];
	char paths[PV_COUNT][32];
	struct lvwc_device devices[PV_COUNT];
	struct lvwc_pv pvs[PV_COUNT];
	struct lvwc_vg vg;
	struct lvwc_lv lv;
	struct lvwc_stripe stripes[MOST_SEGMENTS][PV_COUNT];
	struct lvwc_segment segments[MOST_SEGMENTS];
	size_t segment_count;
	size_t bytes;
};

static struct layout layout;

int __wrap_lvwc_lv_segments(const struct lvwc_lv *lv, const struct lvwc_segment **segments,
			    size_t *count);
int __wrap_lvwc_lv_segments(const struct lvwc_lv *lv, const struct lvwc_segment **segments,
			    size_t *count)
{
	assert_ptr_equal(lv, &layout.lv);
	*segments = layout.segments;
	*count = layout.segment_count;
	return 0;
}

static void make_layout(struct lvwc_ctx *ctx, uint64_t *seed)
{
	uint64_t used[PV_COUNT] = { 0 };

	layout = (struct layout){
		.vg = { .ctx = ctx, .name = "vg", .pvs = layout.pvs, .pv_count = PV_COUNT },
		.lv = { .vg = &layout.vg, .name = "lv" },
		.segment_count = 1 + random_below(seed, MOST_SEGMENTS),
	};
	for (size_t i = 0; i < PV_COUNT; i++) {
		layout.files[i] = scratch_new(PV_SECTORS * LVWC_SECTOR);
		lvwc_format(layout.paths[i], sizeof(layout.paths[i]), "/proc/self/fd/%d",
			    layout.files[i].fd);
		layout.devices[i].path = layout.pvs[i].name = layout.paths[i];
		layout.pvs[i].device = &layout.devices[i];
	}
	for (size_t i = 0; i < layout.segment_count; i++) {
		size_t count = 1 + random_below(seed, PV_COUNT);
		uint64_t chunk = 8ULL << random_below(seed, 3);
		uint64_t each = chunk * (1 + random_below(seed, 8));
		size_t first = random_below(seed, PV_COUNT);

		for (size_t j = 0; j < count; j++) {
			size_t pv = (first + j) % PV_COUNT;

			used[pv] += random_below(seed, 50);
			layout.stripes[i][j] = (struct lvwc_stripe){ &layout.pvs[pv], used[pv] };
			used[pv] += each;
		}
		layout.segments[i] =
			(struct lvwc_segment){ layout.bytes / LVWC_SECTOR, each * count,
					       count > 1 ? chunk : 0, count, layout.stripes[i] };
		layout.bytes += each * count * LVWC_SECTOR;
	}
}

static void drop_layout(void)
{
	for (size_t i = 0; i < PV_COUNT; i++)
		scratch_release(&layout.files[i]);
}

/* Collects the chunks in turn, with no division, and zeroes them on the PVs. */
static void take_from_pvs(unsigned char *out)
{
	for (size_t i = 0; i < layout.segment_count; i++) {
		const struct lvwc_segment *segment = &layout.segments[i];
		size_t chunk = (segment->chunk ? segment->chunk : segment->length) * LVWC_SECTOR;
		const unsigned char *end = out + segment->length * LVWC_SECTOR;

		for (size_t row = 0; out < end; row += chunk) {
			for (size_t j = 0; j < segment->stripe_count; j++, out += chunk) {
				const struct lvwc_stripe *stripe = &segment->stripes[j];
				unsigned char *at = layout.files[stripe->pv - layout.pvs].bytes +
						    stripe->offset * LVWC_SECTOR + row;

				memcpy(out, at, chunk);
				memset(at, 0, chunk);
			}
		}
	}
}

static void random_io_lands_where_the_layout_says(void **state)
{
	static unsigned char model[PV_COUNT * PV_SECTORS * LVWC_SECTOR];
	static unsigned char found[sizeof(model)];
	static const unsigned char zeros[PV_SECTORS * LVWC_SECTOR];

	for (uint64_t round = 0; round < 40; round++) {
		LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
		uint64_t seed = round;

		make_layout(*state, &seed);
		assert_int_equal(lvwc_volume_open_lv(&layout.lv, true, &volume), 0);
		assert_int_equal(lvwc_volume_bytes(volume), layout.bytes);
		assert_int_equal(lvwc_volume_check_whole(volume), 0);
		memset(model, 0, layout.bytes);
		for (int i = 0; i < 20; i++) {
			size_t at = random_below(&seed, layout.bytes);
			size_t size = 1 + random_below(&seed, layout.bytes - at);

			if (i % 2 == 0) {
				random_fill(&seed, model + at, size);
				assert_int_equal(lvwc_volume_write(volume, at, model + at, size),
						 0);
			} else {
				assert_int_equal(lvwc_volume_read(volume, at, found, size), 0);
				assert_int_equal(memcmp(found, model + at, size), 0);
			}
		}
		take_from_pvs(found);
		assert_int_equal(memcmp(found, model, layout.bytes), 0);
		for (size_t i = 0; i < PV_COUNT; i++)
			assert_int_equal(memcmp(layout.files[i].bytes, zeros, sizeof(zeros)), 0);
		drop_layout();
	}
}

static void io_stays_inside_the_volume_and_its_files(void **state)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	uint64_t seed = 1;
	char bytes[2] = "";
	int first_fd;

	make_layout(*state, &seed);
	first_fd = layout.files[layout.stripes[0][0].pv - layout.pvs].fd;
	assert_int_equal(ftruncate(first_fd, 0), 0);
	assert_int_equal(lvwc_volume_open_lv(&layout.lv, true, &volume), 0);
	assert_int_equal(lvwc_volume_write(volume, layout.bytes - 1, bytes, 2), -ERANGE);
	assert_int_equal(lvwc_volume_read(volume, UINT64_MAX, bytes, 2), -ERANGE);
	assert_int_equal(lvwc_volume_write(volume, 0, bytes, 2), -ENXIO);
	assert_int_equal(lseek(first_fd, 0, SEEK_END), 0);
	assert_int_equal(lvwc_volume_check_whole(volume), -ENXIO);
	assert_contains(lvwc_ctx_error(*state), "cut short");
	drop_layout();
}

static void a_missing_pv_is_named(void **state)
{
	LVWC_AUTO(lvwc_volume_release) struct lvwc_volume *volume = NULL;
	uint64_t seed = 2;
	struct lvwc_pv *pv;
	char byte;

	make_layout(*state, &seed);
	pv = &layout.pvs[layout.stripes[0][0].pv - layout.pvs];
	*pv = (struct lvwc_pv){ .name = "lost-one", .missing = true };
	assert_int_equal(lvwc_volume_open_lv(&layout.lv, false, &volume), 0);
	assert_int_equal(lvwc_volume_read(volume, 0, &byte, 1), -ENXIO);
	assert_contains(lvwc_ctx_error(*state), "missing PV lost-one");
	drop_layout();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CONTEXT_TEST(random_io_lands_where_the_layout_says),
		CONTEXT_TEST(io_stays_inside_the_volume_and_its_files),
		CONTEXT_TEST(a_missing_pv_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
