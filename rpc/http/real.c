#include "rpc/http/real.h"

#include "records/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static bool needs_exponent(double size)
{
    return size != 0 && (size < 1e-3 || size >= 1e7);
}

static void write_shortest(double number, bool is_float, char text[REAL_TEXT_MAX])
{
    int decimals = -1;
    do
        snprintf(text, REAL_TEXT_MAX, "%.*E", ++decimals, number);
    while ((is_float ? strtof(text, NULL) : strtod(text, NULL)) != number);
    char *mark = strchr(text, 'E');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (needs_exponent(fabs(number)))
        decimal_put(mark, decimals == 0 ? ".0E" : "E", exponent, 1);
    else
        snprintf(text, REAL_TEXT_MAX, "%.*f", MAX(1, decimals - exponent), number);
}

/* The usual sizes have a way of their own, since snprintf would take a third of the time of a list of nodes. */
void float_text(float number, char text[REAL_TEXT_MAX])
{
    double size = isfinite(number) ? fabsf(number) : 0;
    if (needs_exponent(size)) {
        write_shortest(number, true, text);
        return;
    }
    int decimals = 0;
    int64_t scale = 1, scaled;
    do {
        decimals++;
        scale *= 10;
        scaled = (int64_t)(size * (double)scale + 0.5);
    } while ((float)((double)scaled / (double)scale) != (float)size);
    decimal_put(decimal_put(text, number < 0 && size != 0 ? "-" : "", scaled / scale, 1), ".", scaled % scale,
                decimals);
}

void double_text(double number, char text[REAL_TEXT_MAX])
{
    write_shortest(isfinite(number) ? number : 0, false, text);
}
