/** The standard names of the threaded MPI in twite_mpi.h. */
#ifndef TWITE_MPI_NAMES_H
#define TWITE_MPI_NAMES_H

#include "twite_mpi.h"

/** Tells this MPI from others, for the one place where a program differs: its entry point. */
#define TWITE_THREADED_MPI 1

typedef twite_mpi_comm MPI_Comm;
typedef twite_mpi_datatype MPI_Datatype;
typedef twite_mpi_op MPI_Op;
typedef twite_mpi_aint MPI_Aint;
typedef twite_mpi_offset MPI_Offset;
typedef twite_mpi_count MPI_Count;
typedef twite_mpi_request MPI_Request;
typedef twite_mpi_status MPI_Status;

#define MPI_REQUEST_NULL ((MPI_Request)0)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_LONG_LONG_INT TWITE_MPI_LONG_LONG
#define MPI_C_COMPLEX TWITE_MPI_C_FLOAT_COMPLEX
#define MPI_SUCCESS TWITE_MPI_SUCCESS
#define MPI_ERR_OTHER TWITE_MPI_ERR_OTHER
#define MPI_ANY_SOURCE TWITE_MPI_ANY_SOURCE
#define MPI_ANY_TAG TWITE_MPI_ANY_TAG
#define MPI_PROC_NULL TWITE_MPI_PROC_NULL
#define MPI_UNDEFINED TWITE_MPI_UNDEFINED
#define MPI_MAX_PROCESSOR_NAME TWITE_MPI_MAX_PROCESSOR_NAME
#define MPI_IN_PLACE TWITE_MPI_IN_PLACE
#define MPI_COMM_NULL TWITE_MPI_COMM_NULL
#define MPI_COMM_WORLD TWITE_MPI_COMM_WORLD
#define MPI_COMM_SELF TWITE_MPI_COMM_SELF
#define MPI_DATATYPE_NULL TWITE_MPI_DATATYPE_NULL
#define MPI_BYTE TWITE_MPI_BYTE
#define MPI_CHAR TWITE_MPI_CHAR
#define MPI_C_BOOL TWITE_MPI_C_BOOL
#define MPI_SIGNED_CHAR TWITE_MPI_SIGNED_CHAR
#define MPI_UNSIGNED_CHAR TWITE_MPI_UNSIGNED_CHAR
#define MPI_SHORT TWITE_MPI_SHORT
#define MPI_UNSIGNED_SHORT TWITE_MPI_UNSIGNED_SHORT
#define MPI_INT TWITE_MPI_INT
#define MPI_UNSIGNED TWITE_MPI_UNSIGNED
#define MPI_LONG TWITE_MPI_LONG
#define MPI_UNSIGNED_LONG TWITE_MPI_UNSIGNED_LONG
#define MPI_LONG_LONG TWITE_MPI_LONG_LONG
#define MPI_UNSIGNED_LONG_LONG TWITE_MPI_UNSIGNED_LONG_LONG
#define MPI_INT8_T TWITE_MPI_INT8_T
#define MPI_UINT8_T TWITE_MPI_UINT8_T
#define MPI_INT16_T TWITE_MPI_INT16_T
#define MPI_UINT16_T TWITE_MPI_UINT16_T
#define MPI_INT32_T TWITE_MPI_INT32_T
#define MPI_UINT32_T TWITE_MPI_UINT32_T
#define MPI_INT64_T TWITE_MPI_INT64_T
#define MPI_UINT64_T TWITE_MPI_UINT64_T
#define MPI_FLOAT TWITE_MPI_FLOAT
#define MPI_DOUBLE TWITE_MPI_DOUBLE
#define MPI_LONG_DOUBLE TWITE_MPI_LONG_DOUBLE
#define MPI_C_FLOAT_COMPLEX TWITE_MPI_C_FLOAT_COMPLEX
#define MPI_C_DOUBLE_COMPLEX TWITE_MPI_C_DOUBLE_COMPLEX
#define MPI_2INT TWITE_MPI_2INT
#define MPI_FLOAT_INT TWITE_MPI_FLOAT_INT
#define MPI_DOUBLE_INT TWITE_MPI_DOUBLE_INT
#define MPI_LONG_INT TWITE_MPI_LONG_INT
#define MPI_SHORT_INT TWITE_MPI_SHORT_INT
#define MPI_LONG_DOUBLE_INT TWITE_MPI_LONG_DOUBLE_INT
#define MPI_C_LONG_DOUBLE_COMPLEX TWITE_MPI_C_LONG_DOUBLE_COMPLEX
#define MPI_WCHAR TWITE_MPI_WCHAR
#define MPI_PACKED TWITE_MPI_PACKED
#define MPI_AINT TWITE_MPI_AINT
#define MPI_OFFSET TWITE_MPI_OFFSET
#define MPI_COUNT TWITE_MPI_COUNT
#define MPI_OP_NULL TWITE_MPI_OP_NULL
#define MPI_SUM TWITE_MPI_SUM
#define MPI_PROD TWITE_MPI_PROD
#define MPI_MIN TWITE_MPI_MIN
#define MPI_MAX TWITE_MPI_MAX
#define MPI_LAND TWITE_MPI_LAND
#define MPI_LOR TWITE_MPI_LOR
#define MPI_LXOR TWITE_MPI_LXOR
#define MPI_BAND TWITE_MPI_BAND
#define MPI_BOR TWITE_MPI_BOR
#define MPI_BXOR TWITE_MPI_BXOR
#define MPI_MINLOC TWITE_MPI_MINLOC
#define MPI_MAXLOC TWITE_MPI_MAXLOC

#define MPI_Init twite_mpi_init
#define MPI_Finalize twite_mpi_finalize
#define MPI_Abort twite_mpi_abort
#define MPI_Wtime twite_mpi_wtime
#define MPI_Get_processor_name twite_mpi_get_processor_name
#define MPI_Type_size twite_mpi_type_size
#define MPI_Comm_size twite_mpi_comm_size
#define MPI_Comm_rank twite_mpi_comm_rank
#define MPI_Comm_dup twite_mpi_comm_dup
#define MPI_Comm_free twite_mpi_comm_free
#define MPI_Dims_create twite_mpi_dims_create
#define MPI_Cart_create twite_mpi_cart_create
#define MPI_Cart_coords twite_mpi_cart_coords
#define MPI_Cart_rank twite_mpi_cart_rank
#define MPI_Cart_shift twite_mpi_cart_shift
#define MPI_Send twite_mpi_send
#define MPI_Recv twite_mpi_recv
#define MPI_Sendrecv twite_mpi_sendrecv
#define MPI_Sendrecv_replace twite_mpi_sendrecv_replace
#define MPI_Isend twite_mpi_isend
#define MPI_Irecv twite_mpi_irecv
#define MPI_Wait twite_mpi_wait
#define MPI_Waitall twite_mpi_waitall
#define MPI_Get_count twite_mpi_get_count
#define MPI_Barrier twite_mpi_barrier
#define MPI_Bcast twite_mpi_bcast
#define MPI_Reduce twite_mpi_reduce
#define MPI_Allreduce twite_mpi_allreduce
#define MPI_Scatter twite_mpi_scatter
#define MPI_Scatterv twite_mpi_scatterv
#define MPI_Gather twite_mpi_gather
#define MPI_Gatherv twite_mpi_gatherv
#define MPI_Allgather twite_mpi_allgather
#define MPI_Alltoall twite_mpi_alltoall
#define MPI_Alltoallv twite_mpi_alltoallv

#endif
