#include "store/relay_lines.h"

#include <errno.h>
#include <stdio.h>

/* Each opens the file anew, which is when NFS looks for what another machine wrote. */

bool lines_append(const char *path, Json *object, int64_t *end, GError **error)
{
    FILE *file = fopen(path, "ae");
    /* The first line break ends whatever a writer that died left unfinished. */
    const bool is_written = file && fprintf(file, "\n%s\n", json_print(object)) > 0 &&
                            fflush(file) == 0 && (*end = ftello(file)) > 0;
    return ((!file || fclose(file) == 0) && is_written) ||
           fail(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}

Json *lines_next(const char *path, int64_t *offset)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        return NULL;
    }
    Json *object = NULL;
    g_autofree char *line = NULL;
    size_t room = 0;
    ssize_t length = fseeko(file, *offset, SEEK_SET) == 0 ? 1 : 0;
    /* NFS can show a file's new size before its contents, as zeros. */
    while (!object && length > 0 && (length = getline(&line, &room, file)) > 0 &&
           line[length - 1] == '\n' && !memchr(line, '\0', (size_t)length)) {
        *offset += length;
        json_tokener *tokener = json_tokener_new_ex(2 * MAX_DOCUMENT_DEPTH);
        object = json_tokener_parse_ex(tokener, line, -1);
        json_tokener_free(tokener);
    }
    (void)fclose(file);
    return object;
}

Json *value_to_json(const Value *value)
{
    switch (value->type) {
    case VALUE_INT:
        return json_object_new_int64(value->integer);
    case VALUE_REAL:
        return json_object_new_double(value->real);
    case VALUE_TEXT:
        return json_object_new_string(value->text);
    case VALUE_BLOB: {
        gsize size;
        const guchar *bytes = g_bytes_get_data(value->blob, &size);
        g_autofree char *text = g_base64_encode(bytes, size);
        Json *blob = json_object_new_object();
        json_set_text(blob, "base64", text);
        return blob;
    }
    default:
        return NULL;
    }
}

Value value_from_json(Json *json, GPtrArray *blobs)
{
    switch (json_object_get_type(json)) {
    case json_type_int:
        return sql_int(json_object_get_int64(json));
    case json_type_double:
        return sql_real(json_object_get_double(json));
    case json_type_object: {
        gsize size;
        guchar *bytes = g_base64_decode(json_text_or(json, "base64", ""), &size);
        GBytes *blob = g_bytes_new_take(bytes, size);
        g_ptr_array_add(blobs, blob);
        return sql_blob(blob);
    }
    default:
        return sql_text(json_object_get_string(json));
    }
}
