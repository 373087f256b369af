#include "report/report.h"

#include "report/csv.h"
#include "report/map.h"

smalto_status report_save(output *group, const model *loop, const refine_result *result,
                          const report_settings *settings, smalto_error *error)
{
    FILE *stream = NULL;
    TRY(output_file(&stream, group, "cells.csv", error));
    TRY(csv_write_cells(stream, loop, &result->map, NULL, error));
    map_view view;
    TRY(view_choose(&view, loop, &result->map, &settings->view, error));
    const smalto_status status = map_save(group, "map", loop, result, &view, error);
    view_free(&view);
    return status;
}
