/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "stats/heat.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/digits.h"

#define FINE_COLUMNS 1200
#define COLUMN_BIAS (INT64_C(1) << 31)
#define LINEAR_ROWS 40

/*
 * The logarithmic axis has ten rows to a decade, of nearly equal ratio and with round edges. Row 0
 * is below a microsecond, and row 1 starts there.
 */
#define DECADE_ROWS 10
#define LOG_ROWS (12 * DECADE_ROWS + 1)
static const uint8_t tenths[DECADE_ROWS] = { 10, 12, 15, 20, 25, 30, 40, 50, 60, 80 };

static uint64_t log_edge_ns(uint32_t row)
{
	if (!row)
		return 0;
	return tenths[(row - 1) % DECADE_ROWS] * powers_of_ten[(row - 1) / DECADE_ROWS + 2];
}

/* 1, 2 or 5 times a power of ten. */
static bool is_main_edge(uint32_t row)
{
	uint8_t value = tenths[(row + DECADE_ROWS - 1) % DECADE_ROWS];

	return value == 10 || value == 20 || value == 50;
}

static uint32_t log_row(uint64_t latency_ns)
{
	uint32_t digits = count_digits(latency_ns);
	uint32_t step = 0;

	if (digits < 4)
		return 0;
	while (step + 1 < DECADE_ROWS && latency_ns >= tenths[step + 1] * powers_of_ten[digits - 2])
		step++;
	return (uint32_t)min_u64((digits - 4) * DECADE_ROWS + step + 1, LOG_ROWS - 1);
}

uint64_t next_round_number(uint64_t value)
{
	uint64_t unit = powers_of_ten[count_digits(value) - 1];

	if (value < 2 * unit)
		return value ? 2 * unit : 1;
	return value < 5 * unit ? 5 * unit : 10 * unit;
}

static uint64_t cell_key(uint32_t panel, int64_t column, uint32_t row)
{
	return (uint64_t)(column + COLUMN_BIAS) << 32 | (uint64_t)row * HEAT_PANELS_MAX | panel;
}

static int64_t key_column(uint64_t key)
{
	return (int64_t)(key >> 32) - COLUMN_BIAS;
}

static uint32_t key_row(uint64_t key)
{
	return (uint32_t)key / HEAT_PANELS_MAX;
}

static int add_to_cell(struct map *cells, uint64_t key, uint32_t count, struct error *err)
{
	uint32_t before = map_get(cells, key);
	uint64_t sum = (uint64_t)count + (before == MAP_MISSING ? 0 : before);

	if (sum >= MAP_MISSING)
		return error_set(err, "a cell of the heat map holds too many requests to count");
	return map_put(cells, key, (uint32_t)sum, err);
}

static int widen_columns(struct heat_grid *grid, struct error *err)
{
	struct map wider = { 0 };

	for (uint32_t i = 0; i < grid->cells.size && !err->failed; i++) {
		const struct map_slot *slot = &grid->cells.slots[i];

		if (slot->used)
			add_to_cell(&wider,
				    cell_key(slot->key % HEAT_PANELS_MAX,
					     floor_div(key_column(slot->key), 10),
					     key_row(slot->key)),
				    slot->value, err);
	}
	map_free(&grid->cells);
	grid->cells = wider;
	grid->width_us *= 10;
	return err->failed ? -1 : 0;
}

static uint64_t columns_at(const struct heat_grid *grid, int64_t width_us)
{
	return (uint64_t)floor_div(grid->last_us, width_us) -
	       (uint64_t)floor_div(grid->first_us, width_us) + 1;
}

static int refuse_too_many_cells(const struct heat_grid *grid, bool blame_x, struct error *err)
{
	uint64_t span = blame_x ? (uint64_t)grid->last_us - (uint64_t)grid->first_us :
				  mul_div(grid->top_row, grid->options.y_interval_ns, 1);

	return error_set(err,
			 "the heat map would have over %d cells, too many to hold or draw; "
			 "try %s %g or more, limit the range with %s, or leave the interval out",
			 HEAT_CELLS_MAX, blame_x ? "--x-interval" : "--y-interval",
			 (double)next_round_number(span / 200) / 1e6,
			 blame_x ? "--since and --x-max" : "--y-max");
}

static bool is_far_out(const struct heat_grid *grid)
{
	return grid->first_us / grid->width_us <= -COLUMN_BIAS / 2 ||
	       grid->last_us / grid->width_us >= COLUMN_BIAS / 2;
}

/* The range has grown. */
COLD static int refit_grid(struct heat_grid *grid, struct error *err)
{
	uint64_t rows = grid->options.y_interval_ns ? grid->top_row + 1 : LOG_ROWS / 3;
	uint64_t columns = FINE_COLUMNS / 10;

	if (grid->options.x_interval_us) {
		columns = columns_at(grid, grid->width_us);
		if (is_far_out(grid))
			return refuse_too_many_cells(grid, true, err);
	}
	while (!grid->options.x_interval_us &&
	       (columns_at(grid, grid->width_us) > FINE_COLUMNS || is_far_out(grid))) {
		if (widen_columns(grid, err))
			return -1;
	}
	if (columns > HEAT_CELLS_MAX / rows / grid->options.panel_count)
		return refuse_too_many_cells(grid, columns > rows, err);
	return 0;
}

int heat_grid_init(struct heat_grid *grid, const struct heat_options *options, struct error *err)
{
	uint64_t *step_ns = &grid->options.y_interval_ns;

	*grid = (struct heat_grid){ .options = *options, .overflow_row = UINT32_MAX };
	grid->width_us = options->x_interval_us ? options->x_interval_us : 1;
	grid->first_us = grid->last_us = options->has_x_min ? options->x_min_us : 0;
	if (options->has_x_max && options->x_max_us > grid->last_us)
		grid->last_us = options->x_max_us - 1;
	if (options->y_max_ns) {
		if (!*step_ns)
			*step_ns = next_round_number((options->y_max_ns - 1) / LINEAR_ROWS);
		grid->overflow_row =
			(uint32_t)min_u64((options->y_max_ns - 1) / *step_ns + 1, HEAT_CELLS_MAX);
		grid->top_row = grid->overflow_row;
	}
	return refit_grid(grid, err);
}

static uint32_t row_of(const struct heat_grid *grid, uint64_t latency_ns)
{
	if (!grid->options.y_interval_ns)
		return log_row(latency_ns);
	if (grid->options.y_max_ns && latency_ns >= grid->options.y_max_ns)
		return grid->overflow_row;
	return (uint32_t)min_u64(latency_ns / grid->options.y_interval_ns, HEAT_CELLS_MAX);
}

NOINLINE int heat_grid_add(struct heat_grid *grid, uint32_t panels, int64_t time_us,
			   uint64_t latency_ns, struct error *err)
{
	uint32_t row = row_of(grid, latency_ns);
	int64_t column;

	if (grid->options.has_x_max && time_us >= grid->options.x_max_us) {
		grid->left_out++;
		return 0;
	}
	if (time_us < grid->first_us || time_us > grid->last_us || row > grid->top_row) {
		grid->first_us = time_us < grid->first_us ? time_us : grid->first_us;
		grid->last_us = time_us > grid->last_us ? time_us : grid->last_us;
		grid->top_row = row > grid->top_row ? row : grid->top_row;
		if (refit_grid(grid, err))
			return -1;
	}
	grid->has_data = true;
	column = floor_div(time_us, grid->width_us);
	for (; panels; panels &= panels - 1) {
		uint32_t index = (uint32_t)__builtin_ctz(panels);
		struct heat_panel *panel = &grid->panels[index];

		if (!panel->requests++ || latency_ns > panel->worst_ns) {
			panel->worst_ns = latency_ns;
			panel->worst_at_us = time_us;
		}
		if (add_to_cell(&grid->cells, cell_key(index, column, row), 1, err))
			return -1;
	}
	return 0;
}

int heat_grid_extend(struct heat_grid *grid, int64_t time_us, struct error *err)
{
	grid->last_us = time_us - 1 > grid->last_us ? time_us - 1 : grid->last_us;
	return refit_grid(grid, err);
}

int heat_grid_copy(struct heat_grid *copy, const struct heat_grid *grid, struct error *err)
{
	*copy = *grid;
	copy->cells = (struct map){ 0 };
	if (!grid->cells.size)
		return 0;
	copy->cells.slots = alloc_zeroed(grid->cells.size, sizeof(struct map_slot), err);
	if (!copy->cells.slots)
		return -1;
	memcpy(copy->cells.slots, grid->cells.slots, grid->cells.size * sizeof(struct map_slot));
	copy->cells.size = grid->cells.size;
	copy->cells.count = grid->cells.count;
	return 0;
}

void heat_grid_free(struct heat_grid *grid)
{
	map_free(&grid->cells);
}

static int make_linear_rows(struct heat_image *image, const struct heat_grid *grid,
			    struct error *err)
{
	const struct heat_options *options = &grid->options;

	/* Without --y-max nothing overflows, and the row is there to show that. */
	image->rows = grid->top_row + (options->y_max_ns ? 1 : 2);
	image->edges_ns = alloc_zeroed(image->rows + 1, sizeof(uint64_t), err);
	if (!image->edges_ns)
		return -1;
	for (uint32_t i = 0; i < image->rows; i++)
		image->edges_ns[i] = i * options->y_interval_ns;
	if (options->y_max_ns)
		image->edges_ns[image->rows - 1] = options->y_max_ns;
	image->edges_ns[image->rows] = UINT64_MAX;
	return 0;
}

/* Sets "places" to the image's row for each of the grid's. */
static int make_log_rows(struct heat_image *image, const struct heat_grid *grid, uint32_t most_rows,
			 uint8_t places[LOG_ROWS], struct error *err)
{
	uint32_t low = LOG_ROWS, high = grid->has_data ? grid->top_row + 1 : 4 * DECADE_ROWS + 1;
	bool has_zero = false, coarse;

	for (uint32_t i = 0; i < grid->cells.size; i++) {
		const struct map_slot *slot = &grid->cells.slots[i];

		has_zero |= slot->used && !key_row(slot->key);
		if (slot->used && key_row(slot->key))
			low = (uint32_t)min_u64(low, key_row(slot->key));
	}
	if (low == LOG_ROWS)
		low = grid->has_data ? 1 : 2 * DECADE_ROWS + 1;
	/* A margin above the slowest request, and at least a decade in all. */
	high = (uint32_t)min_u64(max_u64(high + 1, low + DECADE_ROWS), LOG_ROWS);
	while (!is_main_edge(low))
		low--;
	while (!is_main_edge(high))
		high++;
	coarse = high - low + has_zero > most_rows;
	image->logarithmic = true;
	image->edges_ns = alloc_zeroed(LOG_ROWS + 1, sizeof(uint64_t), err);
	if (!image->edges_ns)
		return -1;
	image->rows = has_zero;
	places[0] = 0;
	for (uint32_t row = low; row < high; row++) {
		if (!coarse || is_main_edge(row))
			image->edges_ns[image->rows++] = log_edge_ns(row);
		places[row] = (uint8_t)(image->rows - 1);
	}
	image->edges_ns[image->rows] = log_edge_ns(high);
	return 0;
}

int heat_image_make(struct heat_image *image, const struct heat_grid *grid, uint32_t most_columns,
		    uint32_t most_rows, struct error *err)
{
	uint8_t places[LOG_ROWS] = { 0 };
	int64_t first, factor = 1;

	*image = (struct heat_image){ 0 };
	while (!grid->options.x_interval_us &&
	       columns_at(grid, grid->width_us * factor) > max_u64(most_columns, 2))
		factor = (int64_t)next_round_number((uint64_t)factor);
	image->width_us = grid->width_us * factor;
	if (!grid->has_data && !grid->options.x_interval_us && !grid->options.has_x_max)
		image->width_us = 1000000;
	first = floor_div(grid->first_us, image->width_us);
	image->start_us = first * image->width_us;
	image->columns = (uint32_t)columns_at(grid, image->width_us);
	if (grid->options.y_interval_ns ? make_linear_rows(image, grid, err) :
					  make_log_rows(image, grid, most_rows, places, err))
		return -1;
	image->counts =
		alloc_zeroed((size_t)grid->options.panel_count * image->columns * image->rows,
			     sizeof(uint64_t), err);
	for (uint32_t i = 0; image->counts && i < grid->cells.size; i++) {
		const struct map_slot *slot = &grid->cells.slots[i];
		size_t at = (size_t)(slot->key % HEAT_PANELS_MAX) * image->columns;

		if (!slot->used)
			continue;
		at = (at + (size_t)(floor_div(key_column(slot->key), factor) - first)) *
		     image->rows;
		at += image->logarithmic ? places[key_row(slot->key)] : key_row(slot->key);
		image->counts[at] += slot->value;
		image->largest = max_u64(image->largest, image->counts[at]);
	}
	return image->counts ? 0 : -1;
}

void heat_image_free(struct heat_image *image)
{
	free(image->edges_ns);
	free(image->counts);
}
