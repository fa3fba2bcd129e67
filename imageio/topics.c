#include "imageio/topics.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "imageio/frame.h"
#include "imageio/xmp.h"

/* Whether a name matches one of some shell patterns, which are separated by spaces. */
static bool matches_any(const char *patterns, const char *name) {
    while (*patterns) {
        char pattern[64];
        int length = (int)strcspn(patterns, " ");
        snprintf(pattern, sizeof pattern, "%.*s", length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

/* ---- XMP ----------------------------------------------------------------------------------- */

#define ADOBE "http://ns.adobe.com/"
#define IPTC "http://iptc.org/std/"

/* The first row that matches counts. A `uri` that ends in a star stands for all that start so. */
static const struct xmp_rule {
    const char *uri, *names;
    io_topic topic;
} xmp_rules[] = {
    {IO_NS_RDF, "*", IO_TOPIC_SYNTAX},
    {"adobe:ns:meta/", "*", IO_TOPIC_SYNTAX},
    {"http://www.w3.org/XML/1998/namespace", "lang", IO_TOPIC_SYNTAX},
    {"", "about", IO_TOPIC_SYNTAX},

    {"http://purl.org/dc/elements/1.1/", "creator contributor publisher rights date language type",
     IO_TOPIC_PUBLIC},
    {"http://purl.org/dc/elements/1.1/", "coverage", IO_TOPIC_POSITION},
    {"http://purl.org/dc/elements/1.1/", "format", IO_TOPIC_NONE},
    {"http://purl.org/dc/elements/1.1/", "*", IO_TOPIC_COMMENTS},
    {ADOBE "xap/1.0/", "*Date CreatorTool Rating Label Identifier", IO_TOPIC_PUBLIC},
    {ADOBE "xap/1.0/", "Thumbnails PageInfo", IO_TOPIC_NONE},
    {ADOBE "xap/1.0/", "*", IO_TOPIC_COMMENTS},
    {ADOBE "xap/1.0/rights/", "*", IO_TOPIC_PUBLIC},
    {ADOBE "xap/1.0/mm/", "*ID", IO_TOPIC_PUBLIC},
    {ADOBE "xap/1.0/mm/", "*", IO_TOPIC_SOURCE},
    {ADOBE "xap/1.0/sType/*", "*", IO_TOPIC_PUBLIC}, /* fields, which go where their parent goes */
    {ADOBE "xmp/sType/*", "*", IO_TOPIC_PUBLIC},
    {ADOBE "tiff/1.0/", "Make Model Software Artist Copyright DateTime ?Resolution ResolutionUnit",
     IO_TOPIC_PUBLIC},
    {ADOBE "tiff/1.0/", "ImageDescription", IO_TOPIC_COMMENTS},
    {ADOBE "tiff/1.0/", "*", IO_TOPIC_NONE},
    {ADOBE "exif/1.0/", "GPS*", IO_TOPIC_POSITION},
    {ADOBE "exif/1.0/", "UserComment", IO_TOPIC_COMMENTS},
    {ADOBE "exif/1.0/", "Pixel?Dimension MakerNote NativeDigest", IO_TOPIC_NONE},
    {ADOBE "exif/1.0/", "*", IO_TOPIC_PUBLIC},
    {ADOBE "exif/1.0/aux/", "*", IO_TOPIC_PUBLIC},
    {"http://cipa.jp/exif/1.0/", "ImageTitle", IO_TOPIC_COMMENTS},
    {"http://cipa.jp/exif/1.0/", "*", IO_TOPIC_PUBLIC},
    {ADOBE "photoshop/1.0/", "DateCreated Credit Source AuthorsPosition Urgency", IO_TOPIC_PUBLIC},
    {ADOBE "photoshop/1.0/", "City State Country", IO_TOPIC_POSITION},
    {ADOBE "photoshop/1.0/", "TextLayers Layer* History DocumentAncestors", IO_TOPIC_SOURCE},
    {ADOBE "photoshop/1.0/", "ColorMode ICCProfile *Digest", IO_TOPIC_NONE},
    {ADOBE "photoshop/1.0/", "*", IO_TOPIC_COMMENTS},
    {IPTC "Iptc4xmpCore/1.0/xmlns/", "CreatorContactInfo Ci*", IO_TOPIC_PUBLIC},
    {IPTC "Iptc4xmpCore/1.0/xmlns/", "Location CountryCode", IO_TOPIC_POSITION},
    {IPTC "Iptc4xmpCore/1.0/xmlns/", "*", IO_TOPIC_COMMENTS},
    {IPTC "Iptc4xmpExt/2008-02-29/", "DigitalSourceType", IO_TOPIC_PUBLIC},
    {IPTC "Iptc4xmpExt/2008-02-29/", "Location*", IO_TOPIC_POSITION},
    {IPTC "Iptc4xmpExt/2008-02-29/", "*", IO_TOPIC_COMMENTS},
    {"http://ns.useplus.org/ldf/xmp/1.0/", "*", IO_TOPIC_PUBLIC},
    {"http://creativecommons.org/ns#", "*", IO_TOPIC_PUBLIC},

    /* Panoramas, and the calibration of survey cameras. */
    {IO_NS_GOOGLE "1.0/panorama/", "*", IO_TOPIC_PUBLIC},
    {"http://pix4d.com/camera/1.0*", "*", IO_TOPIC_PUBLIC},
    {"http://micasense.com/*", "*", IO_TOPIC_PUBLIC},
    {"http://www.dji.com/drone-dji/1.0/", "*", IO_TOPIC_POSITION},

    /* Keywords, tagged faces and settings, from programs that catalogue and develop photos. */
    {ADOBE "lightroom/1.0/", "*", IO_TOPIC_COMMENTS},
    {ADOBE "pdf/1.3/", "*", IO_TOPIC_COMMENTS},
    {ADOBE "xmp/1.0/DynamicMedia/", "*", IO_TOPIC_COMMENTS},
    {"http://www.metadataworkinggroup.com/schemas/*", "*", IO_TOPIC_COMMENTS},
    {"http://ns.microsoft.com/photo/*", "*", IO_TOPIC_COMMENTS},
    {"http://www.digikam.org/ns/1.0/", "Preview", IO_TOPIC_NONE},
    {"http://www.digikam.org/ns/1.0/", "*", IO_TOPIC_COMMENTS},
    {"http://ns.acdsee.com/*", "*", IO_TOPIC_COMMENTS},
    {"http://ns.camerabits.com/photomechanic/1.0/", "*", IO_TOPIC_COMMENTS},
    {"http://ns.apple.com/faceinfo/1.0/", "*", IO_TOPIC_COMMENTS},
    {ADOBE "camera-raw-*", "*", IO_TOPIC_SOURCE},
    {ADOBE "photoshop/1.0/camera-profile*", "*", IO_TOPIC_SOURCE},
    {"http://darktable.sf.net/", "*", IO_TOPIC_SOURCE},
    {"http://www.gimp.org/xmp/", "*", IO_TOPIC_SOURCE},

    {IO_NS_GAIN_MAP, "*", IO_TOPIC_GAIN_MAP},
    {IO_NS_APPLE_PIXELS, "*", IO_TOPIC_GAIN_MAP},
    {"http://ns.apple.com/HDRGainMap/1.0/", "*", IO_TOPIC_GAIN_MAP},

    /* Thumbnails, and the originals, depth maps and clips of phones. */
    {ADOBE "xap/1.0/g/img/", "*", IO_TOPIC_NONE},
    {ADOBE "xmp/note/", "*", IO_TOPIC_NONE},
    {IO_NS_GOOGLE "*", "*", IO_TOPIC_NONE},
    {"http://ns.xdm.org/*", "*", IO_TOPIC_NONE},
    {"http://ns.apple.com/*", "*", IO_TOPIC_NONE},
};

static bool covers(const struct xmp_rule *rule, const char *uri) {
    size_t length = strcspn(rule->uri, "*");
    return strncmp(rule->uri, uri, length) == 0 && (rule->uri[length] || !uri[length]);
}

io_topic io_xmp_topic(const char *uri, const char *name) {
    for (size_t i = 0; i < IO_COUNT(xmp_rules); i++)
        if (covers(&xmp_rules[i], uri) && matches_any(xmp_rules[i].names, name))
            return xmp_rules[i].topic;
    return IO_TOPIC_UNKNOWN;
}

unsigned io_xmp_namespace_topics(const char *uri) {
    unsigned topics = 0;
    for (size_t i = 0; i < IO_COUNT(xmp_rules); i++) {
        if (!covers(&xmp_rules[i], uri))
            continue;
        topics |= xmp_rules[i].topic;
        if (strcmp(xmp_rules[i].names, "*") == 0)
            return topics;
    }
    return topics | IO_TOPIC_UNKNOWN;
}

/* ---- EXIF and IPTC ------------------------------------------------------------------------- */

/* The numbers from `first` to `last`, in one EXIF directory or IPTC record. */
typedef struct range {
    unsigned group, first, last;
    io_topic topic;
} range;

static io_topic find_range(const range *ranges, size_t count, unsigned group, unsigned number) {
    for (size_t i = 0; i < count; i++)
        if (ranges[i].group == group && number >= ranges[i].first && number <= ranges[i].last)
            return ranges[i].topic;
    return IO_TOPIC_NONE;
}

/* The maker note (37500) is not here: it may hold a preview, and its offsets break when it moves.
 */
static const range exif_ranges[] = {
    {IO_MAIN_TAGS, 269, 270, IO_TOPIC_COMMENTS},     /* document name, description */
    {IO_MAIN_TAGS, 271, 272, IO_TOPIC_PUBLIC},       /* make, model */
    {IO_MAIN_TAGS, 285, 285, IO_TOPIC_PUBLIC},       /* page name */
    {IO_MAIN_TAGS, 305, 306, IO_TOPIC_PUBLIC},       /* software, date */
    {IO_MAIN_TAGS, 315, 316, IO_TOPIC_PUBLIC},       /* artist, computer */
    {IO_MAIN_TAGS, 18246, 18246, IO_TOPIC_PUBLIC},   /* rating */
    {IO_MAIN_TAGS, 18249, 18249, IO_TOPIC_PUBLIC},   /* rating in percent */
    {IO_MAIN_TAGS, 33432, 33432, IO_TOPIC_PUBLIC},   /* copyright */
    {IO_MAIN_TAGS, 40093, 40093, IO_TOPIC_PUBLIC},   /* Windows' author */
    {IO_MAIN_TAGS, 40091, 40095, IO_TOPIC_COMMENTS}, /* its title, comment, keywords and subject */
    {IO_EXIF_TAGS, 33434, 33437, IO_TOPIC_PUBLIC},   /* exposure time, f-number */
    {IO_EXIF_TAGS, 34850, 34869, IO_TOPIC_PUBLIC},   /* exposure program, sensitivity */
    {IO_EXIF_TAGS, 36864, 36882, IO_TOPIC_PUBLIC},   /* version, dates, time zones */
    {IO_EXIF_TAGS, 37121, 37122, IO_TOPIC_PUBLIC},   /* components, compression */
    {IO_EXIF_TAGS, 37377, 37396, IO_TOPIC_PUBLIC},   /* shutter, aperture, flash, focal length */
    {IO_EXIF_TAGS, 37510, 37510, IO_TOPIC_COMMENTS}, /* user comment */
    {IO_EXIF_TAGS, 37520, 37522, IO_TOPIC_PUBLIC},   /* fractions of a second */
    {IO_EXIF_TAGS, 37888, 37893, IO_TOPIC_PUBLIC},   /* temperature, pressure, acceleration */
    {IO_EXIF_TAGS, 40960, 40964, IO_TOPIC_PUBLIC},   /* colour space, size, sound file's name */
    {IO_EXIF_TAGS, 41483, 41495, IO_TOPIC_PUBLIC},   /* focal plane, sensor */
    {IO_EXIF_TAGS, 41728, 41730, IO_TOPIC_PUBLIC},   /* kind of source and scene */
    {IO_EXIF_TAGS, 41985, 41994, IO_TOPIC_PUBLIC},   /* modes, white balance, zoom */
    {IO_EXIF_TAGS, 41996, 41996, IO_TOPIC_PUBLIC},   /* subject distance */
    {IO_EXIF_TAGS, 42038, 42038, IO_TOPIC_COMMENTS}, /* title */
    {IO_EXIF_TAGS, 42016, 42044, IO_TOPIC_PUBLIC},   /* owner, body, lens, software */
    {IO_EXIF_TAGS, 42080, 42082, IO_TOPIC_PUBLIC},   /* composite exposures */
    {IO_EXIF_TAGS, 42240, 42240, IO_TOPIC_PUBLIC},   /* gamma */
    {IO_GPS_TAGS, 0, 31, IO_TOPIC_POSITION},         {IO_INTEROP_TAGS, 1, 2, IO_TOPIC_PUBLIC},
};

io_topic io_exif_topic(int directory, unsigned id) {
    return find_range(exif_ranges, IO_COUNT(exif_ranges), (unsigned)directory, id);
}

/* Not here are the caption as a bitmap (2:125), the preview (2:200 to 2:202), and records 3 to 9,
 * which hold or describe a picture. */
static const range iptc_ranges[] = {
    {1, 0, 100, IO_TOPIC_PUBLIC},     /* the envelope, with the character set */
    {2, 0, 0, IO_TOPIC_PUBLIC},       /* version */
    {2, 26, 27, IO_TOPIC_POSITION},   /* location */
    {2, 55, 85, IO_TOPIC_PUBLIC},     /* dates, program, author */
    {2, 90, 101, IO_TOPIC_POSITION},  /* city to country */
    {2, 110, 118, IO_TOPIC_PUBLIC},   /* credit, source, copyright, contact */
    {2, 3, 122, IO_TOPIC_COMMENTS},   /* title, keywords, instructions, headline, caption */
    {2, 130, 135, IO_TOPIC_PUBLIC},   /* kind of picture, language */
    {2, 184, 188, IO_TOPIC_COMMENTS}, /* job and document ids */
};

io_topic io_iptc_topic(unsigned record, unsigned dataset) {
    return find_range(iptc_ranges, IO_COUNT(iptc_ranges), record, dataset);
}

/* ---- Text ---------------------------------------------------------------------------------- */

io_topic io_png_text_topic(const char *keyword) {
    /* ImageMagick keeps EXIF, thumbnail and all, as text. */
    if (matches_any("Raw?profile* exif:* XML:* [Tt]humb* [Pp]review*", keyword))
        return IO_TOPIC_NONE;
    if (matches_any("Author Copyright Creation?Time Software Source Disclaimer Warning date:*",
                    keyword))
        return IO_TOPIC_PUBLIC;
    return matches_any("[Tt]itle [Dd]escription [Cc]omment", keyword) ? IO_TOPIC_COMMENTS
                                                                      : IO_TOPIC_SOURCE;
}

io_topic io_exr_topic(const char *attribute) {
    if (matches_any("l[ao]*itude altitude *GPS* *gps*", attribute))
        return IO_TOPIC_POSITION;
    if (matches_any("*[Cc]omment* *[Dd]escription *Keywords *Caption Note IPTC:*", attribute))
        return IO_TOPIC_COMMENTS;
    return matches_any("XMP xmp XML:* prompt workflow", attribute) ? IO_TOPIC_SOURCE
                                                                   : IO_TOPIC_PUBLIC;
}

bool io_is_encoded_data(const void *text, size_t size) {
    enum { LONGEST_RUN = 256, SHORTEST_LINE = 60 };
    const unsigned char *bytes = text;
    size_t run = 0, word = 0;
    for (size_t i = 0; i < size && run <= LONGEST_RUN; i++) {
        if (isalnum(bytes[i]) || (bytes[i] && strchr("+/-_", bytes[i]))) {
            run++;
            word++;
            continue;
        }
        /* Base64 is often broken into lines, and the run then goes on. */
        if (!isspace(bytes[i]) || (word > 0 && word < SHORTEST_LINE))
            run = 0;
        word = 0;
    }
    return run > LONGEST_RUN;
}

bool io_holds_picture(const void *data, size_t size) {
    static const char *const signatures[] = {"\xff\xd8\xff", "\x89PNG\r\n", "GIF89a", "WEBPVP8",
                                             "/9j/4",        "/9j/2",       "/9j/7",  "iVBORw0KGgo",
                                             "R0lGODl",      "R0lGODd",     "UklGR"};
    for (size_t i = 0; size > 0 && i < IO_COUNT(signatures); i++)
        if (memmem(data, size, signatures[i], strlen(signatures[i])))
            return true;
    return false;
}
