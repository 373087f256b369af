/* The former names of portfolio.h, until its callers are renamed. */
#ifndef SMALTO_ABSTRACTION_REFINE_H
#define SMALTO_ABSTRACTION_REFINE_H

#include "abstraction/portfolio.h"

#define refinement portfolio
#define refinement_work portfolio_work
#define refinement_bytes portfolio_bytes
#define refine_result_free portfolio_result_free
#define refine_result portfolio_result
#define refine_run portfolio_run
#define refine_open portfolio_open
#define refine_close portfolio_close
#define refine_continue portfolio_continue
#define refine_aim portfolio_aim
#define refine_read portfolio_read
#define refine_visit portfolio_visit
#define refine_graph portfolio_graph
#define refine_rebind(self, loop) portfolio_rebind(self, loop, NULL)

#endif
