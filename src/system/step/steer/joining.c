#include "system/step/steer/joining.h"

bool joining_pays(const model *loop, size_t steps, size_t safe_moves)
{
    /* Sets that are a whole move or an action apart have too wide a hull. */
    return loop->controller.select == SELECT_CONTROLS && loop->fault_count > 0 &&
           loop->most_moves == 1 && safe_moves >= steps;
}
