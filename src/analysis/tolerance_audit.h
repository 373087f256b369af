/* The audits of a tolerance analysis. They share AUDIT_SHARE of its work. */
#ifndef SMALTO_ANALYSIS_TOLERANCE_AUDIT_H
#define SMALTO_ANALYSIS_TOLERANCE_AUDIT_H

#include "analysis/tolerance_probe.h"

/* Audits the cells of the latest verification, whose totals are `tally`, if it was of a single
 * value and the work so far pays for that. */
smalto_status tolerance_audit_probe(prober *self, const cell_tally *tally, smalto_error *error);

/* Audits `safe_up_to` and `unsafe_at`, which may rest on ranges of values or on other ranks. */
smalto_status tolerance_audit_finding(prober *self, smalto_error *error);

#endif
