/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts requests by time and latency in one pass, without knowing either range beforehand.
 *
 * Only cells that are hit are stored. Unless told otherwise, columns start a microsecond wide and
 * become ten times wider whenever there are too many, so memory does not grow with the trace.
 */
#ifndef BLKSNOOP_STATS_HEAT_H
#define BLKSNOOP_STATS_HEAT_H

#include "base/containers/map.h"

#define HEAT_PANELS_MAX 32
#define HEAT_CELLS_MAX 4000000

/* Zero means "to suit the data". */
struct heat_options {
	bool has_x_min, has_x_max;
	int64_t x_min_us, x_max_us;
	int64_t x_interval_us;
	uint64_t y_interval_ns, y_max_ns; /* either makes the latency axis linear */
	uint32_t panel_count;
};

struct heat_panel {
	uint64_t requests;
	uint64_t worst_ns;
	int64_t worst_at_us;
};

struct heat_grid {
	struct heat_options options;
	struct map cells;
	int64_t width_us;
	uint32_t overflow_row; /* UINT32_MAX if there is none */
	bool has_data;
	int64_t first_us, last_us;
	uint32_t top_row;
	uint64_t left_out; /* requests beyond x_max_us */
	struct heat_panel panels[HEAT_PANELS_MAX];
};

/* The grid at the resolution at which it is drawn. */
struct heat_image {
	int64_t start_us, width_us;
	uint32_t columns, rows;
	uint64_t *edges_ns; /* rows + 1 of them; the last is UINT64_MAX above an overflow row */
	bool logarithmic;
	uint64_t *counts; /* by panel, then column, then row */
	uint64_t largest;
};

int heat_grid_init(struct heat_grid *grid, const struct heat_options *options, struct error *err);
/* "panels" has a bit for each panel that the request belongs in. */
int heat_grid_add(struct heat_grid *grid, uint32_t panels, int64_t time_us, uint64_t latency_ns,
		  struct error *err);
/* Makes the time axis reach at least this far. */
int heat_grid_extend(struct heat_grid *grid, int64_t time_us, struct error *err);
/* The copy must be freed, even after a failure. */
int heat_grid_copy(struct heat_grid *copy, const struct heat_grid *grid, struct error *err);
void heat_grid_free(struct heat_grid *grid);

/* The limits apply to the axes whose bins were not given. */
int heat_image_make(struct heat_image *image, const struct heat_grid *grid, uint32_t most_columns,
		    uint32_t most_rows, struct error *err);
void heat_image_free(struct heat_image *image);

static inline uint64_t heat_image_count(const struct heat_image *image, uint32_t panel,
					uint32_t column, uint32_t row)
{
	return image->counts[((size_t)panel * image->columns + column) * image->rows + row];
}

/* The next of 1, 2, 5, 10, 20 and so on. */
uint64_t next_round_number(uint64_t value);

#endif
