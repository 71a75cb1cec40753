/* From an app's layer and the `defaults` around it to one set of flat values. */
#pragma once

#include "supervisor/config/layer.h"

/* Flattens the layer's values in place, and checks each by itself. */
bool layer_prepare(struct layer *layer, bool defaults, struct fault *fault);

/* The values of a prepared layer over those of its outer ones, with paths made absolute. */
json_t *layer_merge(const struct layer *app, bool dev, struct fault *fault);
