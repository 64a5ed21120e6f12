#include "formats/source.h"

GInputStream *source_open(const ImportSource *source, GError **error)
{
    g_autoptr(GFile) file = source->path ? g_file_new_for_path(source->path) : NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GInputStream) raw = file ? G_INPUT_STREAM(g_file_read(file, NULL, &failure))
                                       : g_memory_input_stream_new_from_bytes(source->bytes);
    unsigned char magic[2] = {0};
    if (raw && g_input_stream_read_all(raw, magic, sizeof magic, NULL, NULL, &failure)) {
        g_seekable_seek(G_SEEKABLE(raw), 0, G_SEEK_SET, NULL, &failure);
    }
    if (failure) {
        return fail_null(error, ERROR_INPUT, "%s", failure->message);
    }
    if (magic[0] == 0x1f && magic[1] == 0x8b) {
        g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
        return g_converter_input_stream_new(raw, G_CONVERTER(gzip));
    }
    /* Excel's "Unicode text", and what Windows PowerShell redirects to a file. */
    if (MIN(magic[0], magic[1]) == 0xfe && MAX(magic[0], magic[1]) == 0xff) {
        g_autoptr(GCharsetConverter) wide = g_charset_converter_new("UTF-8", "UTF-16", error);
        return wide ? g_converter_input_stream_new(raw, G_CONVERTER(wide)) : NULL;
    }
    return g_steal_pointer(&raw);
}

CsvTable *source_open_table(const ImportSource *source, CsvHeaderTest is_header, GError **error)
{
    g_autoptr(GInputStream) input = source_open(source, error);
    g_autoptr(CsvTable) table = input ? csv_table_new(input, source->table) : NULL;
    if (!table || !csv_table_find_header(table, is_header, error)) {
        return NULL;
    }
    return g_steal_pointer(&table);
}
