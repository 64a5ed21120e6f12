/* Stream capture. A graph is a list, replayed in order on the stream that launches it. */
#ifndef FAKECUDA_GRAPHS_H
#define FAKECUDA_GRAPHS_H

#include "queue.h"

void graph_add(cudaGraph_t graph, const struct work *work);

#endif
