/* Decodes any bytes as text, and checks that the result is clean UTF-8 that JSON can be read from.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json_reader.h"
#include "base/utf8.h"
#include "fuzz/targets/require.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    file_content content = {calloc(size + 1, 1), size};
    require(content.bytes != NULL);
    memcpy(content.bytes, data, size);
    smalto_error error = {0};
    smalto_status status = file_decode_text(&content, "text", &error);
    if (status == SMALTO_OK) {
        require(strlen(content.bytes) == content.size);
        for (size_t at = 0; at < content.size;) {
            uint32_t code = 0;
            const size_t length = utf8_decode(&code, content.bytes + at);
            require(length > 0 && code != '\r');
            at += length;
        }
        arena memory = {0};
        const json_value *root = NULL;
        status = json_parse(&root, &memory, content.bytes, "text", &error);
        arena_free(&memory);
    }
    require(status == SMALTO_OK || (strncmp(error.message, "text:", 5) == 0 &&
                                    error.message[5] >= '1' && error.message[5] <= '9'));
    free(content.bytes);
    return 0;
}
