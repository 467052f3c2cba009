/* In C++ because its library has a shortest-digits conversion, and C's has none. */
#include "pipeline/base/number_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

/* A power of two is nearer to the double below it than to the one above, so its shortest digits may be other
 * than the rounded ones. */
static int precision_to_read_back(double magnitude) {
    char shortest[NUMBER_TEXT_NBYTES];
    char rounded[NUMBER_TEXT_NBYTES];
    char *end = std::to_chars(shortest, std::end(shortest), magnitude, std::chars_format::scientific).ptr;
    ptrdiff_t digit_count = std::find(shortest, end, 'e') - shortest - 1;
    if (digit_count != 16)
        return digit_count < 16 ? 15 : 17;
    std::to_chars(rounded, std::end(rounded), magnitude, std::chars_format::scientific, 15);
    return std::equal(shortest, end, rounded) ? 16 : 17;
}

size_t number_text(double value, char *text) {
    char *end = text + NUMBER_TEXT_NBYTES;
    double magnitude = std::fabs(value);
    if (magnitude <= std::ldexp(1.0, 53) && value == static_cast<double>(static_cast<int64_t>(value)))
        return static_cast<size_t>(std::to_chars(text, end, static_cast<int64_t>(value)).ptr - text);
    /* Here %g has no exponent, and a power of two has under 16 digits. */
    if (magnitude >= 1e-4 && magnitude < 1e15)
        return static_cast<size_t>(std::to_chars(text, end, value, std::chars_format::fixed).ptr - text);
    return static_cast<size_t>(
        std::to_chars(text, end, value, std::chars_format::general, precision_to_read_back(magnitude)).ptr -
        text);
}
