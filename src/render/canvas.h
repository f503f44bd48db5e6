/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Something to draw on. Figures are laid out in its units, from the top left, whatever they are. */
#ifndef BLKSNOOP_RENDER_CANVAS_H
#define BLKSNOOP_RENDER_CANVAS_H

#include "base/outbuf.h"

#define INK 0x222222
#define FAINT_INK 0xe4e4e4

struct box {
	double x, y, width, height;
};

enum anchor {
	ANCHOR_START,
	ANCHOR_MIDDLE,
	ANCHOR_END,
	ANCHOR_UPWARDS, /* centred, and turned to read from the bottom up */
};

struct canvas;

struct canvas_ops {
	/* A rule, a tick, or a bar. */
	void (*fill)(struct canvas *canvas, struct box box, uint32_t colour);
	/* "level" is the colour's place on its scale, for a canvas without colour. */
	void (*cell)(struct canvas *canvas, struct box box, uint32_t colour, double level,
		     const char *tooltip);
	/* "y" is the middle of the line. The text is valid UTF-8 without controls. */
	void (*text)(struct canvas *canvas, double x, double y, enum anchor anchor,
		     const char *text);
	/* Writes the picture out, and frees the canvas. */
	int (*finish)(struct canvas *canvas, struct error *err);
};

struct canvas {
	const struct canvas_ops *ops;
	double width, height;
	double char_width, line_height; /* no usual character is wider or taller */
	bool is_text;			/* a unit is a character, and there is nothing finer */
	bool has_tooltips;
};

#define FONT_PIXELS 13
#define FONT_CHAR_WIDTH 8.3
#define FONT_LINE_HEIGHT 17
#define PIXELS_PER_INCH 100

/* "embedded" is for the inside of an HTML page. */
struct canvas *svg_canvas_create(struct outbuf *out, uint32_t width, uint32_t height, bool embedded,
				 struct error *err);
struct canvas *cairo_canvas_create(struct outbuf *out, uint32_t width, uint32_t height, bool pdf,
				   struct error *err);
struct canvas *terminal_canvas_create(struct outbuf *out, uint32_t width, uint32_t height,
				      bool colour, struct error *err);

#endif
