/* The filters, in the order in which they are shown: X(name, struct), where the parameters are an
 * sfu_STRUCT_params. The filter's own file defines sfu_filter_NAME. */
#ifndef SFU_FILTERS_LIST_H
#define SFU_FILTERS_LIST_H

/* These need nothing but a source, and get their one-call function from api/once.c. */
#define SFU_EACH_PLAIN_FILTER(X)                                                                   \
    X(box, box)                                                                                    \
    X(gaussian, gaussian)                                                                          \
    X(sharpen, sharpen)                                                                            \
    X(convolve, convolve)                                                                          \
    X(correlate, convolve)                                                                         \
    X(bokeh, bokeh)                                                                                \
    X(kuwahara, kuwahara)                                                                          \
    X(bilateral, bilateral)                                                                        \
    X(median, median)                                                                              \
    X(erode, morphology)                                                                           \
    X(dilate, morphology)                                                                          \
    X(opening, morphology)                                                                         \
    X(closing, morphology)                                                                         \
    X(tophat, tophat)                                                                              \
    X(pixelate, pixelate)

#define SFU_EACH_FILTER(X) SFU_EACH_PLAIN_FILTER(X) X(guided, guided) X(defocus, defocus)

#endif
