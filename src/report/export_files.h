/* The files and the summary of an export. */
#ifndef SMALTO_REPORT_EXPORT_FILES_H
#define SMALTO_REPORT_EXPORT_FILES_H

#include "analysis/export.h"
#include "base/json_writer.h"

/* Writes the model, model.props, cells.csv and summary.json into `folder`: all or none. */
smalto_status export_save(const char *folder, const export_result *result, smalto_error *error);

/* The name of the file that another checker is given. */
const char *export_model_file(export_format format);

/* Writes the members of summary.json into the object that is open. */
void export_write_json(json_writer *json, const export_result *result);

#endif
