/* P1 to P7. A .pbm, .pgm or .ppm file holds its own type, to which a plainer image is raised; a .pnm or .pam
 * file holds the image's. */
#include "pipeline/codec/format_spec.h"

enum { LINE_LENGTH = 70 };

static void lay_out_text(Raster *raster, bool line_per_row) {
    raster->kind = RASTER_TEXT;
    raster->symbol_nbytes = (uint8_t)text_symbol_nbytes(raster->maxval);
    /* A fixed count of whole pixels on a line lets every sample be placed without knowing the ones before it.
     */
    uint32_t line_pixels = LINE_LENGTH / (raster->symbol_nbytes * (uint32_t)raster->channels);
    raster->line_samples = line_per_row ? 0 : line_pixels * raster->channels;
    raster->row_length = raster->row_samples + line_per_row;
}

static ImageType stored_type(FileFormat file, Format image) {
    if (file.kind == FILE_PNM)
        return (ImageType)image.layout.type;
    if (file.kind == FILE_PBM)
        return IMAGE_BIT;
    return file.kind == FILE_PGM ? IMAGE_GRAY : IMAGE_RGB;
}

static bool describe_pnm_raster(FileFormat file, Format image, Raster *raster, Error *error) {
    Layout layout = image.layout;
    ImageType type = stored_type(file, image);
    if (type < layout.type)
        return fail(error, ERROR_INPUT,
                    "a .%s file cannot hold a%s %s image; add a convert op with type: %s, or write .pnm",
                    FILE_EXTENSIONS[file.kind], layout.type == IMAGE_RGB ? "n" : "",
                    IMAGE_TYPE_NAMES[layout.type], IMAGE_TYPE_NAMES[type]);
    if (layout.alpha)
        return fail(
            error, ERROR_INPUT,
            "a .%s file cannot hold alpha; write .pam or .png, or lay the image over a background with "
            "{op: convert, alpha: false}",
            FILE_EXTENSIONS[file.kind]);
    raster->inverts = layout.type == IMAGE_BIT && type != IMAGE_BIT;
    raster_set_samples(raster, image, type == IMAGE_RGB ? 3 : 1, raster->inverts ? 255 : layout.maxval,
                       type == IMAGE_BIT ? 1 : raster->sample_bits);
    if (file.ascii)
        lay_out_text(raster, file.line_per_row);
    return true;
}

static void put_pnm_header(FileFormat file, Format image, const Raster *raster, Buffer *out) {
    ImageType type = stored_type(file, image);
    int magic = (int)type + (file.ascii ? 1 : 4);
    if (type == IMAGE_BIT)
        buffer_printf(out, "P%d\n%d%c%d\n", magic, image.width, file.ascii && file.line_per_row ? '\n' : ' ',
                      image.height);
    else
        buffer_printf(out, "P%d\n%d %d\n%d\n", magic, image.width, image.height, raster->maxval);
}

static bool describe_pam_raster(FileFormat file, Format image, Raster *raster, Error *error) {
    (void)file;
    (void)error;
    raster->inverts = image.layout.type == IMAGE_BIT;
    raster_set_samples(raster, image, image.layout.channels, image.layout.maxval, raster->sample_bits);
    return true;
}

static void put_pam_header(FileFormat file, Format image, const Raster *raster, Buffer *out) {
    static const char *const TUPLE_TYPES[] = {"BLACKANDWHITE", "GRAYSCALE", "RGB"};
    (void)file;
    buffer_printf(out, "P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s%s\nENDHDR\n", image.width,
                  image.height, raster->channels, raster->maxval, TUPLE_TYPES[image.layout.type],
                  image.layout.alpha ? "_ALPHA" : "");
}

const FormatSpec pnm_format = {HOLDS_IMAGE, .has_ascii = true, .is_picture = true,
                               .describe_raster = describe_pnm_raster, .put_header = put_pnm_header};
const FormatSpec pam_format = {HOLDS_IMAGE, .is_picture = true, .describe_raster = describe_pam_raster,
                               .put_header = put_pam_header};
