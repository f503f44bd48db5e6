/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text/escape.h"
#include "render/canvas.h"

struct svg {
	struct canvas canvas;
	struct outbuf *out;
};

static struct outbuf *out_of(struct canvas *canvas)
{
	return container_of(canvas, struct svg, canvas)->out;
}

static void svg_cell(struct canvas *canvas, struct box box, uint32_t colour, double level,
		     const char *tooltip)
{
	struct outbuf *out = out_of(canvas);

	(void)level;
	outbuf_printf(
		out,
		"<rect x=\"%.5g\" y=\"%.5g\" width=\"%.5g\" height=\"%.5g\" fill=\"#%06" PRIx32
		"\"%s",
		box.x, box.y, box.width, box.height, colour, tooltip ? "><title>" : "/>\n");
	if (tooltip) {
		escape_write(out, tooltip, ESCAPE_XML);
		outbuf_puts(out, "</title></rect>\n");
	}
}

static void svg_fill(struct canvas *canvas, struct box box, uint32_t colour)
{
	svg_cell(canvas, box, colour, 0, NULL);
}

static void svg_text(struct canvas *canvas, double x, double y, enum anchor anchor,
		     const char *text)
{
	static const char *const anchors[] = { "start", "middle", "end", "middle" };
	double to_baseline = 0.35 * FONT_PIXELS;
	struct outbuf *out = out_of(canvas);

	outbuf_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"", x, y + to_baseline,
		      anchors[anchor]);
	if (anchor == ANCHOR_UPWARDS)
		outbuf_printf(out, " transform=\"rotate(-90 %.1f %.1f)\"", x, y);
	outbuf_puts(out, ">");
	escape_write(out, text, ESCAPE_XML);
	outbuf_puts(out, "</text>\n");
}

static int svg_finish(struct canvas *canvas, struct error *err)
{
	outbuf_puts(out_of(canvas), "</svg>\n");
	free(container_of(canvas, struct svg, canvas));
	return err->failed ? -1 : 0;
}

struct canvas *svg_canvas_create(struct outbuf *out, uint32_t width, uint32_t height, bool embedded,
				 struct error *err)
{
	static const struct canvas_ops ops = { svg_fill, svg_cell, svg_text, svg_finish };
	struct svg *svg = alloc_zeroed(1, sizeof(*svg), err);

	if (!svg)
		return NULL;
	svg->out = out;
	svg->canvas = (struct canvas){
		&ops, width, height, FONT_CHAR_WIDTH, FONT_LINE_HEIGHT, .has_tooltips = true
	};
	outbuf_printf(out,
		      "%s width=\"%" PRIu32 "\" height=\"%" PRIu32 "\" viewBox=\"0 0 %" PRIu32
		      " %" PRIu32 "\" font-family=\"DejaVu Sans, Verdana, sans-serif\" "
		      "font-size=\"%d\" fill=\"#%06x\" shape-rendering=\"crispEdges\">\n",
		      embedded ? "<svg" :
				 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
				 "<svg xmlns=\"http://www.w3.org/2000/svg\"",
		      width, height, width, height, FONT_PIXELS, INK);
	svg_fill(&svg->canvas, (struct box){ 0, 0, width, height }, 0xffffff);
	return &svg->canvas;
}
