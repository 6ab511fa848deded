#include "mpi/datatypes.h"

#include "core/integer.h"
#include "mpi/launch.h"

/* False if the operation does not apply to the type. */
typedef bool combine_fn(twite_mpi_op op, void *results, const void *operands, size_t count);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and statements.
#define CASE(name, expression)                                                                     \
    case TWITE_MPI_##name:                                                                         \
        for (size_t i = 0; i < count; i++)                                                         \
            a[i] = (element)(expression);                                                          \
        return true;

#define DEFINE(name, type, cases)                                                                  \
    static bool combine_##name(twite_mpi_op op, void *results, const void *operands,               \
                               size_t count) {                                                     \
        typedef type element;                                                                      \
        element *a = results;                                                                      \
        const element *b = operands;                                                               \
        switch (op) { cases default : return false; }                                              \
    }

#define ARITHMETIC CASE(SUM, a[i] + b[i]) CASE(PROD, a[i] * b[i])
#define ORDER CASE(MIN, b[i] < a[i] ? b[i] : a[i]) CASE(MAX, b[i] > a[i] ? b[i] : a[i])
#define LOGIC CASE(LAND, a[i] && b[i]) CASE(LOR, a[i] || b[i]) CASE(LXOR, !a[i] != !b[i])
#define BITS CASE(BAND, a[i] & b[i]) CASE(BOR, a[i] | b[i]) CASE(BXOR, a[i] ^ b[i])
/* Integers wrap. */
#define INTEGER                                                                                    \
    CASE(SUM, (uint64_t)a[i] + (uint64_t)b[i])                                                     \
    CASE(PROD, (uint64_t)a[i] * (uint64_t)b[i]) ORDER LOGIC BITS

#define DEFINE_PAIR(name, type)                                                                    \
    typedef struct name {                                                                          \
        type value;                                                                                \
        int index;                                                                                 \
    } name;                                                                                        \
    static bool combine_##name(twite_mpi_op op, void *results, const void *operands,               \
                               size_t count) {                                                     \
        name *a = results;                                                                         \
        for (const name *b = operands; count > 0; count--, a++, b++) {                             \
            if (b->value == a->value     ? b->index < a->index                                     \
                : op == TWITE_MPI_MINLOC ? b->value < a->value                                     \
                                         : b->value > a->value)                                    \
                *a = *b;                                                                           \
        }                                                                                          \
        return op == TWITE_MPI_MINLOC || op == TWITE_MPI_MAXLOC;                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define EACH_SCALAR(X)                                                                             \
    X(BYTE, unsigned char, BITS)                                                                   \
    X(CHAR, char, INTEGER)                                                                         \
    X(C_BOOL, bool, LOGIC)                                                                         \
    X(SIGNED_CHAR, signed char, INTEGER)                                                           \
    X(UNSIGNED_CHAR, unsigned char, INTEGER)                                                       \
    X(SHORT, short, INTEGER)                                                                       \
    X(UNSIGNED_SHORT, unsigned short, INTEGER)                                                     \
    X(INT, int, INTEGER)                                                                           \
    X(UNSIGNED, unsigned, INTEGER)                                                                 \
    X(LONG, long, INTEGER)                                                                         \
    X(UNSIGNED_LONG, unsigned long, INTEGER)                                                       \
    X(LONG_LONG, long long, INTEGER)                                                               \
    X(UNSIGNED_LONG_LONG, unsigned long long, INTEGER)                                             \
    X(INT8_T, int8_t, INTEGER)                                                                     \
    X(UINT8_T, uint8_t, INTEGER)                                                                   \
    X(INT16_T, int16_t, INTEGER)                                                                   \
    X(UINT16_T, uint16_t, INTEGER)                                                                 \
    X(INT32_T, int32_t, INTEGER)                                                                   \
    X(UINT32_T, uint32_t, INTEGER)                                                                 \
    X(INT64_T, int64_t, INTEGER)                                                                   \
    X(UINT64_T, uint64_t, INTEGER)                                                                 \
    X(FLOAT, float, ARITHMETIC ORDER)                                                              \
    X(DOUBLE, double, ARITHMETIC ORDER)                                                            \
    X(LONG_DOUBLE, long double, ARITHMETIC ORDER)                                                  \
    X(C_FLOAT_COMPLEX, float _Complex, ARITHMETIC)                                                 \
    X(C_DOUBLE_COMPLEX, double _Complex, ARITHMETIC)                                               \
    X(C_LONG_DOUBLE_COMPLEX, long double _Complex, ARITHMETIC)                                     \
    X(WCHAR, wchar_t, INTEGER)                                                                     \
    X(PACKED, unsigned char, BITS)                                                                 \
    X(AINT, twite_mpi_aint, INTEGER)                                                               \
    X(OFFSET, twite_mpi_offset, INTEGER)                                                           \
    X(COUNT, twite_mpi_count, INTEGER)

EACH_SCALAR(DEFINE)
DEFINE_PAIR(int_int, int)
DEFINE_PAIR(float_int, float)
DEFINE_PAIR(double_int, double)
DEFINE_PAIR(long_int, long)
DEFINE_PAIR(short_int, short)
DEFINE_PAIR(long_double_int, long double)

#define ENTRY(name, type, cases)                                                                   \
    [TWITE_MPI_##name -                                                                            \
        TWITE_MPI_BYTE] = {"MPI_" #name, sizeof(type), sizeof(type), combine_##name},
#define PAIR_ENTRY(name, pair, type)                                                               \
    [TWITE_MPI_##name -                                                                            \
        TWITE_MPI_BYTE] = {"MPI_" #name, sizeof(pair), sizeof(type) + sizeof(int), combine_##pair}

static const struct datatype {
    const char *name;
    size_t extent, size; /* A pair's size leaves out its padding. */
    combine_fn *combine;
} datatypes[] = {PAIR_ENTRY(2INT, int_int, int),
                 PAIR_ENTRY(FLOAT_INT, float_int, float),
                 PAIR_ENTRY(DOUBLE_INT, double_int, double),
                 PAIR_ENTRY(LONG_INT, long_int, long),
                 PAIR_ENTRY(SHORT_INT, short_int, short),
                 PAIR_ENTRY(LONG_DOUBLE_INT, long_double_int, long double),
                 EACH_SCALAR(ENTRY)};

static const struct datatype *datatype_of(tw_rank *self, twite_mpi_datatype type) {
    if (type < TWITE_MPI_BYTE || (size_t)(type - TWITE_MPI_BYTE) >= TW_COUNT(datatypes))
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the datatype is not valid");
    return &datatypes[type - TWITE_MPI_BYTE];
}

size_t tw_extent_of(tw_rank *self, twite_mpi_datatype type) {
    return datatype_of(self, type)->extent;
}

size_t tw_bytes_of(tw_rank *self, const void *data, int count, twite_mpi_datatype type) {
    if (count < 0)
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "a count is %d", count);
    if (count > 0 && (!data || data == TWITE_MPI_IN_PLACE))
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "a buffer is %s",
                     data ? "MPI_IN_PLACE where it may not be" : "NULL");
    return tw_saturating_product((size_t)count, tw_extent_of(self, type));
}

void tw_combine(tw_rank *self, twite_mpi_op op, twite_mpi_datatype type, void *results,
                const void *operands, size_t count) {
    const struct datatype *datatype = datatype_of(self, type);
    if (!datatype->combine(op, results, operands, count))
        tw_rank_fail(self, TWITE_ERROR_ARGUMENT, "the operation does not apply to %s",
                     datatype->name);
}

int twite_mpi_type_size(twite_mpi_datatype type, int *size) {
    TW_ENTER(self, "MPI_Type_size");
    tw_require(self, size, "the size");
    *size = (int)datatype_of(self, type)->size;
    return TWITE_MPI_SUCCESS;
}
