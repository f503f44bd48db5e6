/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The upright axis of a chart of requests or bytes each second. */
#ifndef BLKSNOOP_RENDER_RATE_AXIS_H
#define BLKSNOOP_RENDER_RATE_AXIS_H

#include "render/axis.h"
#include "render/prose.h"

struct rate_axis {
	bool bandwidth; /* else it counts requests */
	struct box box; /* of the plot */
	double top;	/* the rate at the top of the box */
};

/* Sets the box, with the side margins of a heat map, so that their times line up. */
void rate_axis_place(struct rate_axis *axis, const struct canvas *canvas, double y, double height);
/* Sets the top to a round number above "highest", and draws the line and its ticks. */
void rate_axis_draw(struct rate_axis *axis, struct canvas *canvas, double highest);
double rate_axis_y(const struct rate_axis *axis, double rate);
/* "450 IOPS", "1.5 MiB/s" */
struct prose rate_axis_prose(const struct rate_axis *axis, double rate);

#endif
