#include "rpc/http/real.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

TestSuite(real, .timeout = 60);

#define EXPECT_WRITTEN(write, number, expected)                                                                        \
    do {                                                                                                               \
        char text[REAL_TEXT_MAX];                                                                                      \
        write(number, text);                                                                                           \
        cr_expect_str_eq(text, expected, "got %s, not %s", text, expected);                                            \
    } while (0)

Test(real, a_float_is_written_as_in_java)
{
    EXPECT_WRITTEN(float_text, 100, "100.0");
    EXPECT_WRITTEN(float_text, -33.3F, "-33.3");
    EXPECT_WRITTEN(float_text, 0.001F, "0.001");
    EXPECT_WRITTEN(float_text, 0.0001F, "1.0E-4");
    EXPECT_WRITTEN(float_text, 9999999, "9999999.0");
    EXPECT_WRITTEN(float_text, -1e7F, "-1.0E7");
    EXPECT_WRITTEN(float_text, FLT_MAX, "3.4028235E38");
    EXPECT_WRITTEN(float_text, NAN, "0.0");
    EXPECT_WRITTEN(float_text, -INFINITY, "0.0");
}

Test(real, a_double_is_written_as_in_java)
{
    EXPECT_WRITTEN(double_text, 0, "0.0");
    EXPECT_WRITTEN(double_text, 0.5, "0.5");
    EXPECT_WRITTEN(double_text, 100, "100.0");
    EXPECT_WRITTEN(double_text, 33.3F, "33.29999923706055");
    EXPECT_WRITTEN(double_text, 10240000, "1.024E7");
    EXPECT_WRITTEN(double_text, -DBL_MAX, "-1.7976931348623157E308");
    EXPECT_WRITTEN(double_text, NAN, "0.0");
}

Test(real, floats_of_every_size_and_sign_read_back_the_same)
{
    enum { STRIDE = 100003 };
    for (uint32_t bits = 0; bits < UINT32_MAX - STRIDE; bits += STRIDE) {
        float number;
        char text[REAL_TEXT_MAX], *end;
        memcpy(&number, &bits, sizeof number);
        float_text(number, text);
        if (strtof(text, &end) != (isfinite(number) ? number : 0) || *end != '\0')
            cr_assert_fail("%a became %s", number, text);
    }
}
