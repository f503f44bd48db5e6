/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/stop.h"

volatile sig_atomic_t stop_requested;
volatile sig_atomic_t stop_signal;
