/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws with ASCII and the 256 indexed colours, which any terminal at the end of ssh has. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text/escape.h"
#include "render/canvas.h"

static const char shades[] = "+x*%#@";

struct glyph {
	char text[13];	/* a character and its accents; empty for a space */
	uint8_t colour; /* 0 for none */
	uint8_t shade;	/* 0 if it is no cell */
};

struct terminal {
	struct canvas canvas;
	struct outbuf *out;
	bool colour;
	uint32_t width, height;
	struct glyph *glyphs;
};

static struct glyph *glyph_at(struct canvas *canvas, int64_t x, int64_t y)
{
	const struct terminal *terminal = container_of(canvas, struct terminal, canvas);

	if (x < 0 || y < 0 || x >= terminal->width || y >= terminal->height)
		return NULL;
	return &terminal->glyphs[y * terminal->width + x];
}

/* The nearest in xterm's 6x6x6 cube. */
static uint8_t indexed_colour(uint32_t colour)
{
	uint32_t index = 0;

	for (int shift = 16; shift >= 0; shift -= 8) {
		uint32_t value = colour >> shift & 0xff;

		index = index * 6 + (value < 115 ? value >= 48 : (value - 35) / 40);
	}
	return (uint8_t)(16 + index);
}

static void paint(struct canvas *canvas, struct box box, struct glyph paint)
{
	for (int64_t y = (int64_t)box.y; y < (int64_t)(box.y + box.height); y++) {
		for (int64_t x = (int64_t)box.x; x < (int64_t)(box.x + box.width); x++) {
			struct glyph *glyph = glyph_at(canvas, x, y);

			/* Where cells share a character, the fullest shows. */
			if (glyph && paint.shade >= glyph->shade)
				*glyph = paint;
		}
	}
}

static void terminal_fill(struct canvas *canvas, struct box box, uint32_t colour)
{
	struct glyph rule = { "+", 0, 0 };

	if (box.width > 1 || box.height > 1)
		rule.text[0] = box.width > 1 ? '-' : '|';
	if (colour == INK)
		paint(canvas, box, rule);
}

static void terminal_cell(struct canvas *canvas, struct box box, uint32_t colour, double level,
			  const char *tooltip)
{
	size_t shade =
		(size_t)min_u64((uint64_t)(level * (double)strlen(shades)), strlen(shades) - 1);
	struct glyph cell = { { shades[shade] }, 0, (uint8_t)(shade + 1) };

	(void)tooltip;
	if (container_of(canvas, struct terminal, canvas)->colour)
		cell = (struct glyph){ " ", indexed_colour(colour), cell.shade };
	paint(canvas, box, cell);
}

static void terminal_text(struct canvas *canvas, double x, double y, enum anchor anchor,
			  const char *text)
{
	int64_t length = (int64_t)text_columns(text);
	int64_t column = (int64_t)floor(x), row = (int64_t)floor(y);

	if (anchor == ANCHOR_UPWARDS)
		row -= length / 2;
	else if (anchor != ANCHOR_START)
		column -= anchor == ANCHOR_END ? length : length / 2;
	while (*text) {
		uint8_t columns = text_prefix(text, 1) ? 1 : 2;
		size_t bytes = text_prefix(text, columns);
		struct glyph *glyph = glyph_at(canvas, column, row);

		if (glyph && bytes < sizeof(glyph->text)) {
			*glyph = (struct glyph){ "", 0, 0 };
			memcpy(glyph->text, text, bytes);
		}
		text += bytes;
		*(anchor == ANCHOR_UPWARDS ? &row : &column) += columns;
	}
}

static void write_line(const struct terminal *terminal, const struct glyph *line)
{
	uint32_t length = terminal->width;
	uint8_t colour = 0;

	while (length && !line[length - 1].text[0])
		length--;
	/* A wide character covers the next glyph too. */
	for (uint32_t i = 0; i<length; i += text_columns(line[i].text)> 1 ? 2 : 1) {
		if (line[i].colour != colour && line[i].colour)
			outbuf_printf(terminal->out, "\033[48;5;%" PRIu8 "m", line[i].colour);
		else if (line[i].colour != colour)
			outbuf_puts(terminal->out, "\033[0m");
		colour = line[i].colour;
		outbuf_puts(terminal->out, line[i].text[0] ? line[i].text : " ");
	}
	outbuf_puts(terminal->out, colour ? "\033[0m\n" : "\n");
}

static int terminal_finish(struct canvas *canvas, struct error *err)
{
	struct terminal *terminal = container_of(canvas, struct terminal, canvas);

	for (uint32_t y = 0; y < terminal->height && !err->failed; y++)
		write_line(terminal, terminal->glyphs + (size_t)y * terminal->width);
	free(terminal->glyphs);
	free(terminal);
	return err->failed ? -1 : 0;
}

struct canvas *terminal_canvas_create(struct outbuf *out, uint32_t width, uint32_t height,
				      bool colour, struct error *err)
{
	static const struct canvas_ops ops = { terminal_fill, terminal_cell, terminal_text,
					       terminal_finish };
	struct terminal *terminal = alloc_zeroed(1, sizeof(*terminal), err);
	struct glyph *glyphs = alloc_zeroed((size_t)width * height, sizeof(*glyphs), err);

	if (!terminal || !glyphs) {
		free(terminal);
		free(glyphs);
		return NULL;
	}
	*terminal = (struct terminal){
		{ &ops, width, height, 1, 1, .is_text = true }, out, colour, width, height, glyphs
	};
	return &terminal->canvas;
}
