/** MPI between the threads of one process.
 *
 * Every name here has a prefix, so this header and its library can stand beside a real MPI. The
 * mpi.h in this folder gives them their standard names.
 *
 * A call means what the MPI standard says. Errors are fatal, as they are there by default: the
 * ranks end, and twite_mpiexec() returns.
 *
 * The process's main thread is rank 0 of a job of its own, with no other rank. An error there has
 * no caller to return to, so it prints one line and ends the process with status 1, or with the
 * code of MPI_Abort. On a thread that is no rank, calls fail with TWITE_MPI_ERR_OTHER, and the
 * reason is in twite_error_message().
 */
#ifndef TWITE_MPI_H
#define TWITE_MPI_H

#include <stddef.h>

#include "twite/core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_MPI_MAX_RANKS 1024
#define TWITE_MPI_MIN_BUFFER 256
#define TWITE_MPI_MAX_BUFFER 16777216

/** What main() is to a process. Anything but 0 ends the job as a failure. */
typedef int twite_mpi_function(void *argument);

/** Start from `{.size = sizeof options}`: zero is the default of every other field. */
typedef struct twite_mpi_options {
    size_t size;
    /** Each rank's buffer, in bytes, rounded down to a multiple of 256. A segment is a quarter of
     * it. Default 32768. */
    size_t buffer_bytes;
    /** Nonzero: MPI_Sendrecv_replace goes through the buffers even where two ranks could swap their
     * data directly. */
    int always_segment;
    /** Nonzero: every rank may run on every CPU. By default, if the caller's CPUs are enough, each
     * rank is bound to a share of them, and so are the threads that it starts. */
    int unbound;
} twite_mpi_options;

/** Runs `function` on `ranks` new threads, and returns when all have ended. `options` may be NULL.
 * Jobs may follow each other, or run side by side.
 *
 * It fails with TWITE_ERROR_DEADLOCK if no rank can go on, TWITE_ERROR_DATA for a truncated
 * message, TWITE_ERROR_ARGUMENT for a wrong call, and TWITE_ERROR_STOPPED for MPI_Abort or a
 * result other than 0. twite_error_message() names the ranks and their calls. Each rank then ends
 * in its next call that communicates, by pthread_exit(), so its cleanup handlers run.
 */
TWITE_API twite_status twite_mpiexec(int ranks, twite_mpi_function *function, void *argument,
                                     const twite_mpi_options *options);

typedef int twite_mpi_comm;
typedef int twite_mpi_datatype;
typedef int twite_mpi_op;
typedef ptrdiff_t twite_mpi_aint;
typedef long long twite_mpi_offset;
typedef long long twite_mpi_count;
typedef struct twite_mpi_transfer *twite_mpi_request;

typedef struct twite_mpi_status {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
    size_t twite_bytes;
} twite_mpi_status;

#define TWITE_MPI_SUCCESS 0
#define TWITE_MPI_ERR_OTHER 16
#define TWITE_MPI_ANY_SOURCE (-1)
#define TWITE_MPI_ANY_TAG (-1)
#define TWITE_MPI_PROC_NULL (-2)
#define TWITE_MPI_UNDEFINED (-32766)
#define TWITE_MPI_MAX_PROCESSOR_NAME 256
#define TWITE_MPI_IN_PLACE ((void *)1)

/* Handles of different kinds differ, so that one in the wrong place is caught. */
enum { TWITE_MPI_COMM_NULL = 0, TWITE_MPI_COMM_WORLD = 0x10000, TWITE_MPI_COMM_SELF };

enum {
    TWITE_MPI_DATATYPE_NULL = 0,
    TWITE_MPI_BYTE = 0x100,
    TWITE_MPI_CHAR,
    TWITE_MPI_C_BOOL,
    TWITE_MPI_SIGNED_CHAR,
    TWITE_MPI_UNSIGNED_CHAR,
    TWITE_MPI_SHORT,
    TWITE_MPI_UNSIGNED_SHORT,
    TWITE_MPI_INT,
    TWITE_MPI_UNSIGNED,
    TWITE_MPI_LONG,
    TWITE_MPI_UNSIGNED_LONG,
    TWITE_MPI_LONG_LONG,
    TWITE_MPI_UNSIGNED_LONG_LONG,
    TWITE_MPI_INT8_T,
    TWITE_MPI_UINT8_T,
    TWITE_MPI_INT16_T,
    TWITE_MPI_UINT16_T,
    TWITE_MPI_INT32_T,
    TWITE_MPI_UINT32_T,
    TWITE_MPI_INT64_T,
    TWITE_MPI_UINT64_T,
    TWITE_MPI_FLOAT,
    TWITE_MPI_DOUBLE,
    TWITE_MPI_LONG_DOUBLE,
    TWITE_MPI_C_FLOAT_COMPLEX,
    TWITE_MPI_C_DOUBLE_COMPLEX,
    TWITE_MPI_2INT,
    TWITE_MPI_FLOAT_INT,
    TWITE_MPI_DOUBLE_INT,
    TWITE_MPI_LONG_INT,
    TWITE_MPI_SHORT_INT,
    TWITE_MPI_LONG_DOUBLE_INT,
    TWITE_MPI_C_LONG_DOUBLE_COMPLEX,
    TWITE_MPI_WCHAR,
    TWITE_MPI_PACKED,
    TWITE_MPI_AINT,
    TWITE_MPI_OFFSET,
    TWITE_MPI_COUNT
};

enum {
    TWITE_MPI_OP_NULL = 0,
    TWITE_MPI_SUM = 0x200,
    TWITE_MPI_PROD,
    TWITE_MPI_MIN,
    TWITE_MPI_MAX,
    TWITE_MPI_LAND,
    TWITE_MPI_LOR,
    TWITE_MPI_LXOR,
    TWITE_MPI_BAND,
    TWITE_MPI_BOR,
    TWITE_MPI_BXOR,
    TWITE_MPI_MINLOC,
    TWITE_MPI_MAXLOC
};

TWITE_API int twite_mpi_init(int *argc, char ***argv);
TWITE_API int twite_mpi_finalize(void);
TWITE_API int twite_mpi_abort(twite_mpi_comm comm, int code);
TWITE_API double twite_mpi_wtime(void);
TWITE_API int twite_mpi_get_processor_name(char *name, int *length);
TWITE_API int twite_mpi_type_size(twite_mpi_datatype type, int *size);

TWITE_API int twite_mpi_comm_size(twite_mpi_comm comm, int *size);
TWITE_API int twite_mpi_comm_rank(twite_mpi_comm comm, int *rank);
TWITE_API int twite_mpi_comm_dup(twite_mpi_comm comm, twite_mpi_comm *copy);
TWITE_API int twite_mpi_comm_free(twite_mpi_comm *comm);
TWITE_API int twite_mpi_dims_create(int nodes, int dimensions, int dims[]);
/** Up to 8 dimensions. It never reorders. */
TWITE_API int twite_mpi_cart_create(twite_mpi_comm comm, int dimensions, const int dims[],
                                    const int periods[], int reorder, twite_mpi_comm *grid);
TWITE_API int twite_mpi_cart_coords(twite_mpi_comm comm, int rank, int room, int coords[]);
TWITE_API int twite_mpi_cart_rank(twite_mpi_comm comm, const int coords[], int *rank);
TWITE_API int twite_mpi_cart_shift(twite_mpi_comm comm, int direction, int displacement,
                                   int *source, int *destination);

TWITE_API int twite_mpi_send(const void *data, int count, twite_mpi_datatype type, int destination,
                             int tag, twite_mpi_comm comm);
TWITE_API int twite_mpi_recv(void *data, int count, twite_mpi_datatype type, int source, int tag,
                             twite_mpi_comm comm, twite_mpi_status *status);
TWITE_API int twite_mpi_sendrecv(const void *sent, int send_count, twite_mpi_datatype send_type,
                                 int destination, int send_tag, void *received, int receive_count,
                                 twite_mpi_datatype receive_type, int source, int receive_tag,
                                 twite_mpi_comm comm, twite_mpi_status *status);
TWITE_API int twite_mpi_sendrecv_replace(void *data, int count, twite_mpi_datatype type,
                                         int destination, int send_tag, int source, int receive_tag,
                                         twite_mpi_comm comm, twite_mpi_status *status);
TWITE_API int twite_mpi_isend(const void *data, int count, twite_mpi_datatype type, int destination,
                              int tag, twite_mpi_comm comm, twite_mpi_request *request);
TWITE_API int twite_mpi_irecv(void *data, int count, twite_mpi_datatype type, int source, int tag,
                              twite_mpi_comm comm, twite_mpi_request *request);
TWITE_API int twite_mpi_wait(twite_mpi_request *request, twite_mpi_status *status);
TWITE_API int twite_mpi_waitall(int count, twite_mpi_request *requests, twite_mpi_status *statuses);
TWITE_API int twite_mpi_get_count(const twite_mpi_status *status, twite_mpi_datatype type,
                                  int *count);

TWITE_API int twite_mpi_barrier(twite_mpi_comm comm);
TWITE_API int twite_mpi_bcast(void *data, int count, twite_mpi_datatype type, int root,
                              twite_mpi_comm comm);
TWITE_API int twite_mpi_reduce(const void *sent, void *result, int count, twite_mpi_datatype type,
                               twite_mpi_op op, int root, twite_mpi_comm comm);
TWITE_API int twite_mpi_allreduce(const void *sent, void *result, int count,
                                  twite_mpi_datatype type, twite_mpi_op op, twite_mpi_comm comm);
TWITE_API int twite_mpi_scatter(const void *sent, int send_count, twite_mpi_datatype send_type,
                                void *received, int receive_count, twite_mpi_datatype receive_type,
                                int root, twite_mpi_comm comm);
TWITE_API int twite_mpi_scatterv(const void *sent, const int send_counts[], const int send_places[],
                                 twite_mpi_datatype send_type, void *received, int receive_count,
                                 twite_mpi_datatype receive_type, int root, twite_mpi_comm comm);
TWITE_API int twite_mpi_gather(const void *sent, int send_count, twite_mpi_datatype send_type,
                               void *received, int receive_count, twite_mpi_datatype receive_type,
                               int root, twite_mpi_comm comm);
TWITE_API int twite_mpi_gatherv(const void *sent, int send_count, twite_mpi_datatype send_type,
                                void *received, const int receive_counts[],
                                const int receive_places[], twite_mpi_datatype receive_type,
                                int root, twite_mpi_comm comm);
TWITE_API int twite_mpi_allgather(const void *sent, int send_count, twite_mpi_datatype send_type,
                                  void *received, int receive_count,
                                  twite_mpi_datatype receive_type, twite_mpi_comm comm);
TWITE_API int twite_mpi_alltoall(const void *sent, int send_count, twite_mpi_datatype send_type,
                                 void *received, int receive_count, twite_mpi_datatype receive_type,
                                 twite_mpi_comm comm);
TWITE_API int twite_mpi_alltoallv(const void *sent, const int send_counts[],
                                  const int send_places[], twite_mpi_datatype send_type,
                                  void *received, const int receive_counts[],
                                  const int receive_places[], twite_mpi_datatype receive_type,
                                  twite_mpi_comm comm);

#ifdef __cplusplus
}
#endif

#endif
