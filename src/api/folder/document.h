/* Reading back the JSON files of a folder, which may be missing, damaged or another program's. */
#ifndef SMALTO_API_FOLDER_DOCUMENT_H
#define SMALTO_API_FOLDER_DOCUMENT_H

#include "base/json_reader.h"

/* As file_within, in the arena. */
smalto_status folder_path(const char **path, arena *memory, const char *folder, const char *name,
                          smalto_error *error);

/* *root is NULL if the text is no JSON. Only lack of memory is a failure. */
smalto_status document_parse(const json_value **root, arena *memory, const char *text,
                             smalto_error *error);

/* The same for a file of the folder, up to any counterexample. */
smalto_status document_read(const json_value **root, arena *memory, const char *folder,
                            const char *name, smalto_error *error);

/* A member of `object`, which may be NULL. Without one of that type, they give "" and NaN. */
const char *document_text(const json_value *object, const char *key);
double document_number(const json_value *object, const char *key);

#endif
