// Ricci's interface for C99. Link `ricci::c`, or ask pkg-config for `ricci-c`. See docs/c.md.
//
// - A function that can fail returns a `ricci_status`. After a refusal its outputs are untouched,
//   and a handle that it would have made is NULL.
// - No pointer may be NULL unless its comment says so. Options may always be NULL, and so may a
//   list of length 0 and a handle that is destroyed.
// - Nothing that is passed is used after the call, unless its comment says so.
// - In every struct, zero means the default. Start one with `{0}` or with designated initialisers.
//   Later releases give meaning to `reserved`, so sizes and offsets never change. A field that this
//   release does not know is refused, not ignored.
// - Any thread may call any function. Only `ricci_solver_factorize`, and destroying, need a handle
//   for themselves.

#ifndef RICCI_RICCI_H
#define RICCI_RICCI_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define RICCI_API __attribute__((visibility("default")))
#else
#define RICCI_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

// ---- Errors

/// `RICCI_OK`, or the kind of a failure, whose cause `ricci_error_message` gives.
typedef int32_t ricci_status;
enum {
  RICCI_OK = 0,
  RICCI_ERROR_ARGUMENT = 1,  ///< A null pointer, a negative count, an unknown constant or the like.
  RICCI_ERROR_REFUSED = 2,   ///< A bad pattern, shapes that disagree, a limit, an absent device.
  RICCI_ERROR_DTYPE = 3,     ///< Such as a complex result into a real output.
  RICCI_ERROR_MEMORY = 4,
  RICCI_ERROR_INTERRUPTED = 5,    ///< By a callback or a cancellation. The output is unspecified.
  RICCI_ERROR_UNSOLVABLE = 6,     ///< A matrix that is singular, or not what the method needs.
  RICCI_ERROR_NOT_CONVERGED = 7,  ///< The last iterate and the report are written all the same.
  RICCI_ERROR_INTERNAL = 8
};

/// Why this thread's latest failed call failed, or "". It is valid until the next one fails.
RICCI_API const char* ricci_error_message(void);
/// Such as "RICCI_ERROR_DTYPE", or "unknown status".
RICCI_API const char* ricci_status_name(ricci_status status);
/// The library's release, as "major.minor.patch".
RICCI_API const char* ricci_version(void);

// ---- Elements and devices

/// The type of an element.
typedef int32_t ricci_dtype;
enum {
  RICCI_BOOL = 1,
  RICCI_INT8 = 2,
  RICCI_INT16 = 3,
  RICCI_INT32 = 4,
  RICCI_INT64 = 5,
  RICCI_UINT8 = 6,
  RICCI_UINT16 = 7,
  RICCI_UINT32 = 8,
  RICCI_UINT64 = 9,
  RICCI_FLOAT16 = 10,
  RICCI_BFLOAT16 = 11,
  RICCI_FLOAT32 = 12,
  RICCI_FLOAT64 = 13,
  RICCI_COMPLEX64 = 14,
  RICCI_COMPLEX128 = 15
};

/// Bytes in one element, or 0 for an unknown dtype.
RICCI_API size_t ricci_dtype_size(ricci_dtype dtype);

/// A factor for any dtype. It is laid out as a `double _Complex`.
typedef struct ricci_scalar {
  double real;
  double imag;
} ricci_scalar;

/// For a field that points to a factor: `.alpha = RICCI_REAL(2)`. It lasts until its block ends.
#define RICCI_REAL(x) (&(const ricci_scalar){(x), 0})
#define RICCI_COMPLEX(x, y) (&(const ricci_scalar){(x), (y)})

/// 0 is the host where it says where memory is, and "where the tensors are" in options.
typedef int32_t ricci_device;
enum {
  RICCI_CPU = 0x10000,
  RICCI_CUDA = 0x20000  ///< The first GPU. `RICCI_CUDA + 1` is the second.
};

/// What a device is, and how much memory it has.
typedef struct ricci_device_info {
  char model[256];
  uint64_t total_bytes;
  uint64_t free_bytes;  ///< Counting what Ricci keeps for reuse.
  uint64_t reserved[8];
} ricci_device_info;

/// What has happened on a device since the process started, or since `ricci_reset_statistics`.
typedef struct ricci_statistics {
  int64_t tasks_submitted;
  int64_t tasks_completed;
  int64_t tasks_failed;
  double flops;  ///< This and the next two are of completed tasks.
  double bytes_moved;
  double seconds;
  uint64_t bytes_in;  ///< This and the next are copies between devices, by any call.
  uint64_t bytes_out;
  uint64_t reserved[8];
} ricci_statistics;

/// How many GPUs can be used.
RICCI_API ricci_status ricci_gpu_count(int* count);
/// It refuses, with the reason, a device that cannot be used.
RICCI_API ricci_status ricci_get_device_info(ricci_device device, ricci_device_info* info);
/// Counts a device's tasks and transfers.
RICCI_API ricci_status ricci_get_statistics(ricci_device device, ricci_statistics* statistics);
/// Sets the statistics of every device to zero.
RICCI_API ricci_status ricci_reset_statistics(void);
/// Waits for the work that is in a `cudaStream_t` by now. NULL is the default stream.
RICCI_API ricci_status ricci_synchronize(ricci_device device, void* stream);
/// Gives back the memory that is kept for reuse on a device.
RICCI_API ricci_status ricci_release_memory(ricci_device device);
/// Forgets the plans that verbs have made. Each `ricci_plan` stays valid.
RICCI_API ricci_status ricci_clear_plan_cache(void);
/// For later plans, in the whole process. 0 restores the default, which follows `OMP_NUM_THREADS`.
RICCI_API ricci_status ricci_set_num_threads(int count);
/// The most threads that a call uses, unless its options name a count.
RICCI_API int ricci_num_threads(void);

// ---- Views

#define RICCI_MAX_RANK 64

/// Elements that Ricci keeps track of: on any devices, and in order among tasks.
typedef struct ricci_tensor ricci_tensor;
/// A sparse matrix or tensor. It never changes.
typedef struct ricci_sparse ricci_sparse;
/// Work that runs while its caller goes on.
typedef struct ricci_task ricci_task;

enum {
  RICCI_CONJUGATE = 1,     ///< An input counts as its complex conjugate.
  RICCI_COLUMN_MAJOR = 2,  ///< Without strides, the first index is the fastest.
  RICCI_BYTE_STRIDES = 4,  ///< The strides and the offset count bytes.
  RICCI_CONSTANT = 8       ///< A plan takes in this input's values when it is made.
};

/// What becomes of the copies of a `ricci_tensor` when a call has used it on some device.
typedef int32_t ricci_copies;
enum {
  RICCI_COPIES_KEEP = 0,       ///< The one on that device stays, and so do other valid ones.
  RICCI_COPIES_MOVE = 1,       ///< Only the one on that device stays.
  RICCI_COPIES_TEMPORARY = 2,  ///< The tensor is left on the devices where it was.
  RICCI_COPIES_DROP = 3        ///< None stays, and it has no values until it is written.
};

/// Describes an input or an output, and owns nothing. It has one of `data`, `tensor` and `sparse`,
/// though one without elements may have none.
///
/// With `sparse` it has nothing else but flags. With `tensor` and no dtype it is that whole tensor,
/// and has no rank, extents, strides or offset. With `tensor` and its dtype, it is any arrangement
/// of that tensor's elements, and is checked to lie within them.
typedef struct ricci_view {
  const void* data;  ///< At any alignment. An output's is written, despite the `const`.
  ricci_dtype dtype;
  int32_t rank;
  const int64_t* extents;
  const int64_t* strides;  ///< In elements, of any sign. NULL means contiguous and row-major.
  int64_t offset;          ///< From `data`, or the start of `tensor`, to the element at index zero.
  uint32_t flags;
  ricci_device device;  ///< Whose memory `data` points to.
  const ricci_tensor* tensor;
  const ricci_sparse* sparse;
  ricci_copies copies;  ///< For `tensor`.
  uint32_t reserved[7];
} ricci_view;

/// A dtype, and `rank` extents.
typedef struct ricci_shape {
  ricci_dtype dtype;
  int32_t rank;
  int64_t extents[RICCI_MAX_RANK];
} ricci_shape;

// ---- Options

/// How exactly products and sums are formed.
typedef int32_t ricci_precision;
enum {
  RICCI_PRECISION_FULL = 0,      ///< In the compute dtype; in float32 for halves.
  RICCI_PRECISION_TF32 = 1,      ///< A GPU may round float32 factors to TF32.
  RICCI_PRECISION_BFLOAT16 = 2,  ///< Or to bfloat16.
  RICCI_PRECISION_FLOAT64 = 3    ///< In double precision, whatever the compute dtype.
};

/// How the order of a contraction with many inputs is found.
typedef int32_t ricci_search;
enum {
  RICCI_SEARCH_AUTO = 0,
  RICCI_SEARCH_NONE = 1,  ///< From left to right.
  RICCI_SEARCH_GREEDY = 2,
  RICCI_SEARCH_OPTIMAL = 3
};

/// How a sparse tensor is stored: compressed by rows or by columns, or as sorted coordinates.
typedef int32_t ricci_format;
enum { RICCI_FORMAT_AUTO = 0, RICCI_CSR = 1, RICCI_CSC = 2, RICCI_COO = 3 };

/// The extent of a named axis.
typedef struct ricci_size {
  const char* name;
  int64_t extent;
} ricci_size;

/// Called some tens of times a second on the calling thread, as `done` grows from 0 to 1. Anything
/// but 0 interrupts the call.
typedef int (*ricci_progress)(void* state, double done);

/// The settings of a call that computes `out = alpha * result + beta * C`. Any pointer may be NULL.
typedef struct ricci_options {
  const ricci_scalar* alpha;  ///< By default 1.
  const ricci_scalar* beta;   ///< By default 0, with which C is never read.
  const ricci_view* c;        ///< By default the output's old contents.
  const ricci_size* sizes;    ///< The extents that the shapes do not settle.
  int32_t size_count;
  ricci_dtype dtype;  ///< To compute in, casting even where that loses information.
  ricci_precision precision;
  ricci_format format;  ///< Of a sparse result.
  int32_t threads;
  ricci_device device;                ///< Where the call runs.
  const ricci_device* extra_devices;  ///< More GPUs, which share the work on host tensors.
  int32_t extra_device_count;
  ricci_search search;
  const int32_t* path;  ///< An order as in NumPy: a pair of positions for each input but one.
  void* stream;         ///< On a GPU, the `cudaStream_t` that the work is queued in.
  /// The most bytes that the call may take beside its inputs and output. 0 sets no limit.
  uint64_t memory_limit;
  uint64_t workspace_limit;  ///< The same for the workspace alone.
  /// Lets a plan's runs take an output that overlaps an input. Verbs always do.
  int32_t may_alias;
  uint32_t unused;  ///< It must be 0.
  ricci_progress progress;
  void* progress_state;
  /// Makes a verb return at once, with a task here. Until that has been waited for, it uses the
  /// memory at each view's `data`. It keeps dense and sparse tensors alive itself.
  /// It never calls `progress`: see `ricci_task_get_info`.
  ricci_task** task;
  uint64_t reserved[15];
} ricci_options;

// ---- Verbs. Patterns are as in docs/notation.md. The output may overlap the inputs.

/// What becomes of an axis that the result lacks.
typedef int32_t ricci_reducer;
enum {
  RICCI_SUM = 0,
  RICCI_MEAN = 1,
  RICCI_MIN = 2,
  RICCI_MAX = 3,
  RICCI_PROD = 4,
  RICCI_ANY = 5,
  RICCI_ALL = 6,
  RICCI_NORM1 = 7,
  RICCI_NORM2 = 8,
  RICCI_NORM_MAX = 9
};

/// How `ricci_map` combines its inputs, from left to right.
typedef int32_t ricci_join;
enum { RICCI_JOIN_ADD = 0, RICCI_JOIN_MULTIPLY = 1, RICCI_JOIN_MIN = 2, RICCI_JOIN_MAX = 3 };

/// What `ricci_map` does to an input `x` before the join: `scale * function(x)`.
typedef struct ricci_transform {
  const char* function;       ///< Such as "exp", "abs" or "conj". NULL is the identity.
  const ricci_scalar* scale;  ///< NULL is 1.
} ricci_transform;

/// As in `numpy.pad`.
typedef int32_t ricci_pad_mode;
enum {
  RICCI_PAD_CONSTANT = 0,
  RICCI_PAD_EDGE = 1,
  RICCI_PAD_REFLECT = 2,
  RICCI_PAD_SYMMETRIC = 3,
  RICCI_PAD_WRAP = 4
};

/// The elements that `ricci_pad` adds at the two ends of an axis.
typedef struct ricci_margin {
  int64_t before;
  int64_t after;
} ricci_margin;

/// One character for each label: "ij,jk->ik". Inputs may be sparse.
RICCI_API ricci_status ricci_einsum(const char* pattern, const ricci_view* out, int count,
                                    const ricci_view* inputs, const ricci_options* options);
/// Words and groups, "i k, k j -> i j", or an assignment to `out`, "D(a,b)+=L+(a,k)*R(k,b)".
RICCI_API ricci_status ricci_contract(const char* pattern, const ricci_view* out, int count,
                                      const ricci_view* inputs, const ricci_options* options);
/// Splits, permutes and merges axes: "b (h p) -> p b h".
RICCI_API ricci_status ricci_rearrange(const char* pattern, const ricci_view* out,
                                       const ricci_view* input, const ricci_options* options);
/// The same, and reduces the axes that the output lacks: "b (h p:2) -> b h".
RICCI_API ricci_status ricci_reduce(const char* pattern, const ricci_view* out,
                                    const ricci_view* input, ricci_reducer reducer,
                                    const ricci_options* options);
/// Rearranges, and repeats along the axes that only the output has: "h w -> h (w 2)".
RICCI_API ricci_status ricci_repeat(const char* pattern, const ricci_view* out,
                                    const ricci_view* input, const ricci_options* options);
/// Rearranges, reduces and repeats in one call.
RICCI_API ricci_status ricci_einops(const char* pattern, const ricci_view* out,
                                    const ricci_view* input, const ricci_options* options);
/// Element-wise, on up to three inputs. `transforms` has one for each, or is NULL.
RICCI_API ricci_status ricci_map(const char* pattern, const ricci_view* out, int count,
                                 const ricci_view* inputs, const ricci_transform* transforms,
                                 ricci_join join, const ricci_options* options);
/// Between views of one shape, at any strides, dtypes and devices.
RICCI_API ricci_status ricci_copy(const ricci_view* out, const ricci_view* input,
                                  const ricci_options* options);
/// Joins the inputs along an axis that they have. A negative axis counts from the end.
RICCI_API ricci_status ricci_concatenate(const ricci_view* out, int count, const ricci_view* inputs,
                                         int axis, const ricci_options* options);
/// Joins inputs of one shape along a new axis, which is `axis` of the output.
RICCI_API ricci_status ricci_stack(const ricci_view* out, int count, const ricci_view* inputs,
                                   int axis, const ricci_options* options);
/// Surrounds the input with `margins`, one for each axis. `fill` is for `RICCI_PAD_CONSTANT`, and
/// NULL is 0.
RICCI_API ricci_status ricci_pad(const ricci_view* out, const ricci_view* input,
                                 const ricci_margin* margins, ricci_pad_mode mode,
                                 const ricci_scalar* fill, const ricci_options* options);
/// Flattens the axes that `*` stands for in each input, and joins the inputs along that axis.
RICCI_API ricci_status ricci_pack(const char* pattern, const ricci_view* out, int count,
                                  const ricci_view* inputs, const ricci_options* options);
/// Undoes that, into outputs whose extents say where to cut. It cannot be a task.
RICCI_API ricci_status ricci_unpack(const char* pattern, int count, const ricci_view* outs,
                                    const ricci_view* packed, const ricci_options* options);
/// The extent of the axis that has this name in a pattern such as "batch _ width".
RICCI_API ricci_status ricci_parse_shape(const char* pattern, const ricci_view* input,
                                         const char* name, int64_t* extent);

// ---- Formulas: any verb as a value

/// Which of the functions above a formula stands for.
typedef int32_t ricci_verb;
enum {
  RICCI_EINSUM = 0,
  RICCI_CONTRACT = 1,
  RICCI_REARRANGE = 2,
  RICCI_REDUCE = 3,
  RICCI_REPEAT = 4,
  RICCI_EINOPS = 5,
  RICCI_MAP = 6,
  RICCI_CONCATENATE = 7,  ///< This and the next three have no plans.
  RICCI_STACK = 8,
  RICCI_PAD = 9,
  RICCI_PACK = 10
};

/// A verb, and those of the fields that its function above has as parameters.
typedef struct ricci_formula {
  const char* pattern;
  ricci_verb verb;
  ricci_reducer reducer;
  const ricci_transform* transforms;
  ricci_join join;
  int32_t axis;
  const ricci_margin* margins;
  const ricci_scalar* fill;
  ricci_pad_mode pad_mode;
  int32_t stacked;  ///< A verb of one input takes any number, stacked on a new first axis.
  uint64_t reserved[9];
} ricci_formula;

/// Does what the function of the formula's verb does.
RICCI_API ricci_status ricci_run(const ricci_formula* formula, const ricci_view* out, int count,
                                 const ricci_view* inputs, const ricci_options* options);
/// The dtype and extents that the result would have. It reads no elements, so `data` may be NULL.
RICCI_API ricci_status ricci_result_shape(const ricci_formula* formula, int count,
                                          const ricci_view* inputs, const ricci_options* options,
                                          ricci_shape* shape);
/// Into a new tensor, which is on a GPU if an input is.
RICCI_API ricci_status ricci_evaluate(const ricci_formula* formula, int count,
                                      const ricci_view* inputs, const ricci_options* options,
                                      ricci_tensor** result);
/// An einsum or a contraction into a new sparse tensor. It cannot be a task.
RICCI_API ricci_status ricci_evaluate_sparse(const ricci_formula* formula, int count,
                                             const ricci_view* inputs, const ricci_options* options,
                                             ricci_sparse** result);

// ---- Plans

/// A formula prepared for fixed dtypes, extents and strides. Many threads may run it at once.
typedef struct ricci_plan ricci_plan;

/// What one run of a plan takes.
typedef struct ricci_plan_info {
  ricci_device device;
  int32_t input_count;
  uint64_t workspace_bytes;
  uint64_t constant_bytes;
  double flops;
  double bytes_moved;
  uint64_t reserved[11];
} ricci_plan_info;

/// What may change from one run to the next. A NULL leaves what the plan was made with.
typedef struct ricci_run_options {
  const ricci_scalar* alpha;
  const ricci_scalar* beta;
  const void* c;  ///< The `data` of another C like the planned one.
  /// At least `workspace_bytes` on the plan's device, at any alignment, with which a run allocates
  /// nothing. Without it, a run takes its own.
  void* workspace;
  uint64_t workspace_bytes;
  void* stream;
  ricci_task** task;  ///< As for a verb. It goes with neither `c` nor `workspace`.
  uint64_t reserved[5];
} ricci_run_options;

/// Plans a formula for views like these. It reads the elements of constants only, so any other
/// `data` may be NULL. It keeps using the memory of C and the progress callback. With sparse
/// inputs, its runs take no other factors, C or workspace.
RICCI_API ricci_status ricci_plan_create(const ricci_formula* formula, const ricci_view* out,
                                         int count, const ricci_view* inputs,
                                         const ricci_options* options, ricci_plan** plan);
/// Runs on views like the planned ones, wherever they are. Those of constants are ignored.
RICCI_API ricci_status ricci_plan_run(const ricci_plan* plan, const ricci_view* out, int count,
                                      const ricci_view* inputs, const ricci_run_options* options);
/// The quickest way: runs on the planned views with these in the place of each one's `data`.
/// It refuses a plan that was made for a `ricci_tensor` or a `ricci_sparse`.
RICCI_API ricci_status ricci_plan_execute(const ricci_plan* plan, void* out, int count,
                                          const void* const* inputs,
                                          const ricci_run_options* options);
/// Where it runs, the workspace that it needs, and the cost of a run.
RICCI_API ricci_status ricci_plan_get_info(const ricci_plan* plan, ricci_plan_info* info);
/// A table of the steps. The text lasts as long as the plan.
RICCI_API ricci_status ricci_plan_explain(const ricci_plan* plan, const char** text);
/// Frees it. Its tasks go on.
RICCI_API void ricci_plan_destroy(ricci_plan* plan);

// ---- Tensors. They are contiguous and row-major; a view can arrange them otherwise.

/// Access to a tensor's elements, until `ricci_access_end`. It keeps them alive.
typedef struct ricci_access ricci_access;

/// Whether an access only reads, or may write too.
typedef int32_t ricci_intent;
enum { RICCI_READ = 0, RICCI_WRITE = 1 };

/// A new tensor of zeros, which lives on `device`.
RICCI_API ricci_status ricci_tensor_create(ricci_dtype dtype, int rank, const int64_t* extents,
                                           ricci_device device, ricci_tensor** tensor);
/// With unwritten elements, to which a GPU gives no memory before their first use.
RICCI_API ricci_status ricci_tensor_create_uninitialized(ricci_dtype dtype, int rank,
                                                         const int64_t* extents,
                                                         ricci_device device,
                                                         ricci_tensor** tensor);
/// Its copy on `device` is the caller's aligned memory, which must outlive it and its tasks. After
/// a write on another device that memory is stale, until the tensor is placed or accessed there.
RICCI_API ricci_status ricci_tensor_wrap(void* data, ricci_dtype dtype, int rank,
                                         const int64_t* extents, ricci_device device,
                                         ricci_tensor** tensor);
/// Its dtype and extents.
RICCI_API ricci_status ricci_tensor_get_shape(const ricci_tensor* tensor, ricci_shape* shape);
/// Where it lives, and so where calls on it run: where it was made, or last placed or computed.
RICCI_API ricci_status ricci_tensor_get_device(const ricci_tensor* tensor, ricci_device* device);
/// Sets `valid` to 1 if the device holds a valid copy once the tensor's tasks are over, else to 0.
RICCI_API ricci_status ricci_tensor_has_copy(const ricci_tensor* tensor, ricci_device device,
                                             int* valid);
/// Makes it live on a device, keeping or moving its copies. With a `task` it returns at once.
RICCI_API ricci_status ricci_tensor_place(const ricci_tensor* tensor, ricci_device device,
                                          ricci_copies copies, ricci_task** task);
/// Lets go of the copy on a device, if there is one. It refuses the only one.
RICCI_API ricci_status ricci_tensor_discard(const ricci_tensor* tensor, ricci_device device);
/// Lets go of every copy, and of any task's error. It has no values until it is written.
RICCI_API ricci_status ricci_tensor_discard_all(const ricci_tensor* tensor);
/// Waits for all work on it, and gives the error of a task that failed to write it.
RICCI_API ricci_status ricci_tensor_wait(const ricci_tensor* tensor);
/// The elements on the host, after its tasks so far. Later tasks that conflict wait for the end.
RICCI_API ricci_status ricci_tensor_access(const ricci_tensor* tensor, ricci_intent intent,
                                           void** data, ricci_access** access);
/// The copy on any device, ready for work in `stream`. It stays, and every write reaches it. This
/// holds no task back, so the caller must keep clear of those that are not over.
RICCI_API ricci_status ricci_tensor_lend(const ricci_tensor* tensor, ricci_device device,
                                         ricci_intent intent, void* stream, void** data,
                                         ricci_access** access);
/// Ends an access or a loan. Its address is then no longer valid.
RICCI_API void ricci_access_end(ricci_access* access);
/// Frees the handle. Tasks, plans and accesses keep the elements for as long as they need them.
RICCI_API void ricci_tensor_destroy(ricci_tensor* tensor);

// ---- Tasks. One that writes memory comes after all earlier ones that touch it, and one that reads
// it after all that write it.

/// How far a task is. It only grows, and may skip stages.
typedef int32_t ricci_task_stage;
enum {
  RICCI_TASK_SCHEDULED = 0,
  RICCI_TASK_STARTED = 1,
  RICCI_TASK_INPUT_READY = 2,
  RICCI_TASK_OUTPUT_READY = 3,
  RICCI_TASK_COMPLETED = 4,
  RICCI_TASK_FAILED = 5
};

/// The times are seconds, and 0 until it is over. Transfers may overlap the computation.
typedef struct ricci_task_info {
  ricci_task_stage stage;
  ricci_device device;
  double progress;
  double queued;
  double total;
  double compute;
  double matmul;  ///< The part of `compute` in contractions.
  double transfer_in;
  double transfer_out;
  uint64_t reserved[8];
} ricci_task_info;

/// Returns the task's own status once it is over, as every later wait does too.
RICCI_API ricci_status ricci_task_wait(const ricci_task* task);
/// The same, but gives up after so many seconds, and then sets `over` to 0.
RICCI_API ricci_status ricci_task_wait_for(const ricci_task* task, double seconds, int* over);
/// Its stage, progress and times. It never waits.
RICCI_API ricci_status ricci_task_get_info(const ricci_task* task, ricci_task_info* info);
/// Asks it to fail with `RICCI_ERROR_INTERRUPTED`. It may still complete.
RICCI_API ricci_status ricci_task_cancel(const ricci_task* task);
/// Frees the handle. The work goes on.
RICCI_API void ricci_task_destroy(ricci_task* task);
/// Waits for every task that nobody has waited for, and gives the first error among them.
RICCI_API ricci_status ricci_wait_all(void);

// ---- Sparse tensors. Indices start at 0. Of the options, these functions read `format`, `dtype`,
// `device`, `stream`, `threads`, `memory_limit` and `progress`. For products, see the verbs.

/// The shape, size and storage of a sparse tensor.
typedef struct ricci_sparse_info {
  ricci_shape shape;
  int64_t entries;
  ricci_format format;
  ricci_dtype index_dtype;  ///< `RICCI_INT32` or `RICCI_INT64`, for offsets and indices alike.
  ricci_device device;
  uint32_t reserved[11];
} ricci_sparse_info;

/// The sorted indices of triplets, so that reassembly takes only new values.
typedef struct ricci_assembly ricci_assembly;

/// From a vector of integers for each axis, and one of values. Duplicates are summed.
RICCI_API ricci_status ricci_sparse_from_triplets(int rank, const int64_t* extents,
                                                  const ricci_view* coordinates,
                                                  const ricci_view* values,
                                                  const ricci_options* options,
                                                  ricci_sparse** result);
/// Over the vectors of a CSR or CSC matrix, which must outlive it. If they are sorted, distinct and
/// contiguous, it uses them where they lie and sees changes to the values. Otherwise it copies.
RICCI_API ricci_status ricci_sparse_wrap(ricci_format format, int64_t rows, int64_t columns,
                                         const ricci_view* offsets, const ricci_view* indices,
                                         const ricci_view* values, const ricci_options* options,
                                         ricci_sparse** result);
/// The elements that are not zero. `ricci_copy` goes the other way.
RICCI_API ricci_status ricci_sparse_from_dense(const ricci_view* dense,
                                               const ricci_options* options, ricci_sparse** result);
/// With the format, dtype and device that the options name, and with values of its own.
RICCI_API ricci_status ricci_sparse_convert(const ricci_sparse* a, const ricci_options* options,
                                            ricci_sparse** result);
/// The same pattern with a copy of other values, one for each entry.
RICCI_API ricci_status ricci_sparse_with_values(const ricci_sparse* a, const ricci_view* values,
                                                const ricci_options* options,
                                                ricci_sparse** result);
/// Without the entries whose magnitude is at most `tolerance`.
RICCI_API ricci_status ricci_sparse_drop_zeros(const ricci_sparse* a, double tolerance,
                                               const ricci_options* options, ricci_sparse** result);
/// `a + factor * b`. A NULL factor is 1.
RICCI_API ricci_status ricci_sparse_add(const ricci_sparse* a, const ricci_scalar* factor,
                                        const ricci_sparse* b, const ricci_options* options,
                                        ricci_sparse** result);
/// Its shape, its number of entries, and how and where it is stored.
RICCI_API ricci_status ricci_sparse_get_info(const ricci_sparse* a, ricci_sparse_info* info);
/// An element, or 0 if it is absent.
RICCI_API ricci_status ricci_sparse_get(const ricci_sparse* a, const int64_t* indices,
                                        ricci_scalar* value);
/// The value of each entry. The array is on the host, and lasts as long as the tensor.
RICCI_API ricci_status ricci_sparse_values(const ricci_sparse* a, const void** values);
/// Where each row of CSR, or column of CSC, starts, and then the number of entries. The array is on
/// the host, and lasts as long as the tensor.
RICCI_API ricci_status ricci_sparse_offsets(const ricci_sparse* a, const void** offsets);
/// The same for each entry's index on an axis that is not compressed.
RICCI_API ricci_status ricci_sparse_indices(const ricci_sparse* a, int axis, const void** indices);
/// Frees the handle. Tasks keep the tensor for as long as they need it.
RICCI_API void ricci_sparse_destroy(ricci_sparse* a);

/// Sorts the indices of triplets, given as for `ricci_sparse_from_triplets`.
RICCI_API ricci_status ricci_assembly_create(int rank, const int64_t* extents,
                                             const ricci_view* coordinates,
                                             const ricci_options* options,
                                             ricci_assembly** assembly);
/// What `ricci_sparse_from_triplets` gives for these values.
RICCI_API ricci_status ricci_assemble(const ricci_assembly* assembly, const ricci_view* values,
                                      const ricci_options* options, ricci_sparse** result);
/// Frees it. The tensors that it has made stay valid.
RICCI_API void ricci_assembly_destroy(ricci_assembly* assembly);

// ---- Solvers of `A x = b`, where `x` and `b` have shape (n) or (n, k) and may overlap. Of the
// options, they read `threads` and `progress`, and the iterative ones `device` and `stream` too.

/// LLT is for Hermitian positive definite matrices, LDLT for Hermitian ones that need no pivoting,
/// and LU for any.
typedef int32_t ricci_factorization;
enum {
  RICCI_FACTOR_AUTO = 0,  ///< Cholesky if the matrix turns out to allow it, else LU.
  RICCI_FACTOR_LLT = 1,
  RICCI_FACTOR_LDLT = 2,
  RICCI_FACTOR_LU = 3
};

/// The order of elimination. By default COLAMD for LU, else AMD.
typedef int32_t ricci_ordering;
enum { RICCI_ORDER_AUTO = 0, RICCI_ORDER_AMD = 1, RICCI_ORDER_COLAMD = 2, RICCI_ORDER_NATURAL = 3 };

/// The part of a matrix that is read. One triangle stands for a Hermitian matrix.
typedef int32_t ricci_triangle;
enum { RICCI_BOTH_TRIANGLES = 0, RICCI_LOWER = 1, RICCI_UPPER = 2 };

/// How a direct solver reads and factorises its matrix.
typedef struct ricci_direct_options {
  ricci_factorization method;
  ricci_ordering ordering;
  ricci_triangle triangle;
  uint32_t reserved[13];
} ricci_direct_options;

/// Of the factors: `size` is the order of the matrix, and `method` is never `RICCI_FACTOR_AUTO`.
typedef struct ricci_solver_info {
  int64_t size;
  int64_t factor_entries;
  double condition;  ///< An estimate.
  ricci_factorization method;
  uint32_t reserved[9];
} ricci_solver_info;

/// The factors of a sparse matrix, with its own copy of that.
typedef struct ricci_solver ricci_solver;

/// Analyses and factorises a square matrix. `direct` may be NULL.
RICCI_API ricci_status ricci_solver_create(const ricci_sparse* matrix,
                                           const ricci_direct_options* direct,
                                           const ricci_options* options, ricci_solver** solver);
/// For new values in the same pattern. After a failure there are no factors.
RICCI_API ricci_status ricci_solver_factorize(ricci_solver* solver, const ricci_sparse* matrix,
                                              const ricci_options* options);
/// Writes `x`. Each column is checked by its residual, and refined if need be.
RICCI_API ricci_status ricci_solver_solve(const ricci_solver* solver, const ricci_view* x,
                                          const ricci_view* b, const ricci_options* options);
/// It refuses a solver that has no factors.
RICCI_API ricci_status ricci_solver_get_info(const ricci_solver* solver, ricci_solver_info* info);
/// Frees it, with its factors.
RICCI_API void ricci_solver_destroy(ricci_solver* solver);

/// A square matrix: stored, or else known by its product with a vector.
typedef struct ricci_operator {
  const ricci_sparse* matrix;
  /// Writes `y = A x`, on contiguous host vectors of `dtype`. Anything but 0 interrupts the solver.
  int (*product)(void* state, void* y, const void* x);
  void* state;
  int64_t size;
  ricci_dtype dtype;  ///< `RICCI_FLOAT64` or `RICCI_COMPLEX128`.
  uint32_t reserved[7];
} ricci_operator;

/// Jacobi, incomplete Cholesky and incomplete LU need a stored matrix.
typedef int32_t ricci_preconditioner;
enum {
  RICCI_PRECONDITION_AUTO = 0,  ///< Jacobi for a stored matrix, else none.
  RICCI_PRECONDITION_NONE = 1,
  RICCI_PRECONDITION_JACOBI = 2,
  RICCI_PRECONDITION_IC = 3,
  RICCI_PRECONDITION_ILU = 4
};

/// Where an iteration starts, when it ends, and its preconditioner.
typedef struct ricci_iterative_options {
  /// The goal is `|b - A x| <= max(tolerance * |b|, absolute_tolerance)`. If both are 0, the first
  /// is 1e-8.
  double tolerance;
  double absolute_tolerance;
  int64_t max_iterations;         ///< By default ten times the order, and at least 100.
  const ricci_view* guess;        ///< NULL starts at zero. It may be `x`.
  const ricci_operator* inverse;  ///< The caller's own preconditioner, or NULL.
  ricci_preconditioner preconditioner;
  uint32_t reserved[13];
} ricci_iterative_options;

/// What an iteration reached. For several columns, each is the largest.
typedef struct ricci_convergence {
  int64_t iterations;
  double residual;  ///< `|b - A x| / |b|`
  uint64_t reserved[6];
} ricci_convergence;

/// Conjugate gradients, for a Hermitian positive definite matrix. `report` may be NULL.
RICCI_API ricci_status ricci_cg(const ricci_operator* a, const ricci_view* x, const ricci_view* b,
                                const ricci_iterative_options* iterative,
                                const ricci_options* options, ricci_convergence* report);
/// The same for any square matrix.
RICCI_API ricci_status ricci_bicgstab(const ricci_operator* a, const ricci_view* x,
                                      const ricci_view* b, const ricci_iterative_options* iterative,
                                      const ricci_options* options, ricci_convergence* report);

// ---- Decompositions, by a pattern such as "a b c -> a c k, k b": see docs/decompositions.md. The
// first one on the host loads LAPACK. Of the options, they read `sizes`, `device`, `stream`,
// `threads` and `progress`.

/// The smallest singular values `s[i]` are dropped for as long as:
typedef int32_t ricci_cutoff_mode;
enum {
  RICCI_CUTOFF_WEIGHT = 0,           ///< `sum(dropped^2) <= cutoff * sum(s^2)`
  RICCI_CUTOFF_ABSOLUTE_WEIGHT = 1,  ///< `sum(dropped^2) <= cutoff`
  RICCI_CUTOFF_RELATIVE = 2,         ///< `s[i] <= cutoff * s[0]`
  RICCI_CUTOFF_ABSOLUTE = 3          ///< `s[i] <= cutoff`
};

/// Which factor is multiplied by the singular values. Both take their square roots.
typedef int32_t ricci_absorb;
enum {
  RICCI_ABSORB_NONE = 0,
  RICCI_ABSORB_LEFT = 1,
  RICCI_ABSORB_RIGHT = 2,
  RICCI_ABSORB_BOTH = 3
};

/// Which factor of `ricci_qr` is the isometry.
typedef int32_t ricci_side;
enum { RICCI_LEFT = 0, RICCI_RIGHT = 1 };

/// Which singular values are kept, and which factor takes them in.
typedef struct ricci_svd_options {
  int64_t max_rank;  ///< 0 sets no limit.
  double cutoff;
  ricci_cutoff_mode cutoff_mode;
  ricci_absorb absorb;
  uint64_t reserved[5];
} ricci_svd_options;

/// The caller destroys the three tensors.
typedef struct ricci_svd_result {
  ricci_tensor* u;
  ricci_tensor* s;
  ricci_tensor* vh;
  int64_t rank;
  int64_t full_rank;
  double discarded_weight;  ///< `sum(dropped^2) / sum(s^2)`
  double error;             ///< `sqrt(sum(dropped^2))`
  uint64_t reserved[5];
} ricci_svd_result;

/// The thin SVD, with `s` in descending order. With a NULL `truncation` it keeps every value.
RICCI_API ricci_status ricci_svd(const char* pattern, const ricci_view* x,
                                 const ricci_svd_options* truncation, const ricci_options* options,
                                 ricci_svd_result* result);
/// The thin QR decomposition, or LQ if the isometry is on the right.
RICCI_API ricci_status ricci_qr(const char* pattern, const ricci_view* x, ricci_side isometry,
                                const ricci_options* options, ricci_tensor** left,
                                ricci_tensor** right);
/// The isometry nearest to `x`, in its shape, by a pattern without a bond: "a b c -> a c, b".
RICCI_API ricci_status ricci_orthogonalize(const char* pattern, const ricci_view* out,
                                           const ricci_view* x, const ricci_options* options);

#ifdef __cplusplus
}
#endif

#endif
