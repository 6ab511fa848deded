// The Verilog adder and multiplier against the CPU's, bit for bit. It prints TAP.
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>

#include "Varithmetic.h"

namespace {

constexpr size_t operand_pairs = 10'000'000;
constexpr size_t add_clocks = 7, multiply_clocks = 6;

std::mt19937_64 random_bits{10};

template <typename Real, typename Bits> struct precision {
    static constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
    static constexpr Bits fraction_mask = (Bits{1} << fraction_bits) - 1;
    static constexpr Bits top_exponent = 2 * std::numeric_limits<Real>::max_exponent - 1;

    std::array<std::array<Bits, 2>, add_clocks> history{};
    size_t wrong_sums = 0, wrong_products = 0;

    // Runs of ones and zeros give ties, and carries that go all the way.
    static Bits make_fraction() {
        Bits run = fraction_mask >> random_bits() % fraction_bits << random_bits() % fraction_bits;
        std::array<Bits, 6> kinds{0, fraction_mask, run, ~run, Bits(run ^ 1), Bits(random_bits())};
        return kinds[std::min<size_t>(random_bits() % 10, 5)] & fraction_mask;
    }

    static Bits make_number(Bits exponent) {
        Bits sign = random_bits() & 1;
        return (sign * (top_exponent + 1) | (exponent & top_exponent)) << fraction_bits |
               make_fraction();
    }

    // The second is often near the first, or puts their product at either end of the range.
    static std::array<Bits, 2> make_pair() {
        Bits bias = top_exponent / 2;
        Bits any = Bits(random_bits()), edge = Bits(random_bits() % 6 - 3),
             near = Bits(random_bits() % 5 - 2);
        Bits first = random_bits() % 4 ? Bits(random_bits()) : edge;
        std::array<Bits, 6> seconds{any,
                                    edge,
                                    first + near,
                                    Bits(first + random_bits() % (fraction_bits + 6)),
                                    bias - first + near,
                                    3 * bias - first + near};
        Bits a = make_number(first);
        return {a, random_bits() % 16 ? make_number(seconds[random_bits() % 6])
                                      : Bits((a + near) ^ Bits{1} << (8 * sizeof a - 1))};
    }

    static Real flushed(Real number) {
        return std::fpclassify(number) == FP_SUBNORMAL ? std::copysign(Real{0}, number) : number;
    }

    static Real value_of(Bits bits) {
        Real number;
        std::memcpy(&number, &bits, sizeof number);
        return number;
    }

    // Flushing goes by the product as rounded with no least exponent, which a scaled one is.
    static Real multiply(Real a, Real b) {
        Real least = std::numeric_limits<Real>::min();
        Real product = a * b;
        if (std::abs(product) == least && std::abs(2 * std::fmin(std::abs(a), std::abs(b)) *
                                                   std::fmax(std::abs(a), std::abs(b))) < 2 * least)
            return std::copysign(Real{0}, product);
        return flushed(product);
    }

    static bool differs(Bits got, Real right, const char *operation, std::array<Bits, 2> pair,
                        size_t earlier) {
        bool same = std::isnan(right) ? std::isnan(value_of(got))
                                      : std::memcmp(&got, &right, sizeof got) == 0;
        if (!same && earlier < 5)
            std::printf("# %a %s %a gave %a, not %a\n", double(value_of(pair[0])), operation,
                        double(value_of(pair[1])), double(value_of(got)), double(right));
        return !same;
    }

    // After the clock that took pair number `count`.
    void check(size_t count, Bits sum, Bits product) {
        auto added = history[(count + 1) % add_clocks];
        auto multiplied = history[(count + 1 + add_clocks - multiply_clocks) % add_clocks];
        auto operand = [](Bits bits) { return flushed(value_of(bits)); };
        wrong_sums +=
            differs(sum, flushed(operand(added[0]) + operand(added[1])), "+", added, wrong_sums);
        wrong_products += differs(product, multiply(operand(multiplied[0]), operand(multiplied[1])),
                                  "x", multiplied, wrong_products);
    }
};

} // namespace

int main() {
    Varithmetic top;
    precision<float, uint32_t> floats;
    precision<double, uint64_t> doubles;
    for (size_t count = 0; count < operand_pairs + add_clocks; count++) {
        auto narrow = floats.make_pair();
        auto wide = doubles.make_pair();
        top.a32 = narrow[0], top.b32 = narrow[1], top.a64 = wide[0], top.b64 = wide[1];
        top.clock = 0;
        top.eval();
        top.clock = 1;
        top.eval();
        floats.history[count % add_clocks] = narrow;
        doubles.history[count % add_clocks] = wide;
        if (count >= add_clocks) {
            floats.check(count, top.sum32, top.product32);
            doubles.check(count, top.sum64, top.product64);
        }
    }
    const char *const names[] = {"float sums", "float products", "double sums", "double products"};
    const size_t wrong[] = {floats.wrong_sums, floats.wrong_products, doubles.wrong_sums,
                            doubles.wrong_products};
    for (int i = 0; i < 4; i++)
        std::printf("%s %d - %s: %zu of %zu wrong\n", wrong[i] ? "not ok" : "ok", i + 1, names[i],
                    wrong[i], operand_pairs);
    std::printf("1..4\n");
    return (wrong[0] | wrong[1] | wrong[2] | wrong[3]) != 0;
}
