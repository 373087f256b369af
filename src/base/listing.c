#include "base/listing.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    ITEM_SIZE = 400,
    ENDING_SIZE = 32 /* For " and N more". */
};

void listing_add(listing *list, const char *format, ...)
{
    char *end = list->text + list->length;
    const size_t room = sizeof list->text - list->length;
    char item[ITEM_SIZE];
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    const bool welcome =
        list->shown == list->count && (list->most == 0 || list->shown < list->most);
    list->count++;
    if (welcome && size + 2 + ENDING_SIZE < room) {
        list->length += (size_t)snprintf(end, room, "%s%s", list->shown > 0 ? ", " : "", item);
        list->shown++;
    } else {
        (void)snprintf(end, room, " and %zu more", list->count - list->shown);
    }
}
