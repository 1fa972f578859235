// Null and malformed arguments, and each status.

#include "support.h"

#define REFUSES(call, words) FAILS(call, RICCI_ERROR_ARGUMENT, words)

static void malformed_views(void) {
  Array* x = dense(RICCI_FLOAT64, "ij");
  Array* out = dense(RICCI_FLOAT64, "ij");
  const Number* before = snapshot(out);
  ricci_tensor* tensor = tensor_like(x, RICCI_CPU);
  ricci_sparse* sparse = NULL;
  OK(ricci_sparse_from_dense(&x->view, NULL, &sparse));
  const void* data = x->block;
  const ricci_dtype f64 = RICCI_FLOAT64;
  const int64_t* shape = x->extents;
  const int64_t huge[] = {INT64_MAX, INT64_MIN};
  const struct {
    ricci_view view;
    const char* words;
  } cases[] = {
      {{.data = data}, "dtype is 0"},
      {{.data = data, .dtype = 16}, "dtype is 16"},
      {{.dtype = f64, .rank = 2, .extents = shape}, "data is NULL"},
      {{.data = data, .dtype = f64, .rank = -1}, "rank is -1"},
      {{.data = data, .dtype = f64, .rank = 65, .extents = shape}, "rank is 65"},
      {{.data = data, .dtype = f64, .rank = 2}, "extents is NULL"},
      {{.data = data, .dtype = f64, .rank = 2, .extents = huge}, "negative"},
      {{.data = data, .dtype = f64, .rank = 1, .extents = huge}, "overflows"},
      {{.data = data, .dtype = f64, .rank = 2, .extents = shape, .strides = huge}, "too far"},
      {{.data = data, .dtype = f64, .offset = INT64_MIN}, "too far"},
      {{.data = data, .dtype = f64, .flags = 16}, "flags"},
      {{.data = data, .dtype = f64, .device = 1}, "device is 1"},
      {{.data = data, .dtype = f64, .copies = RICCI_COPIES_MOVE}, "copies"},
      {{.data = data, .dtype = f64, .reserved = {[6] = 1}}, "later release"},
      {{.data = data, .tensor = tensor}, "more than one"},
      {{.tensor = tensor, .copies = 4}, "copies is 4"},
      {{.tensor = tensor, .device = RICCI_CPU}, "device"},
      {{.tensor = tensor, .rank = 2, .extents = shape}, "needs their dtype"},
      {{.tensor = tensor, .dtype = RICCI_FLOAT32}, "holds float64"},
      {{.tensor = tensor, .dtype = f64, .rank = 2, .extents = shape, .offset = 1}, "outside"},
      {{.tensor = tensor, .dtype = f64, .offset = -1}, "outside"},
      {{.sparse = sparse, .dtype = f64}, "sparse"}};
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; ++i) {
    REFUSES(ricci_einsum("ij,ij->ij", &out->view, 2, (ricci_view[]){x->view, cases[i].view}, NULL),
            cases[i].words);
    CHECK(strstr(ricci_error_message(), "ricci_einsum: inputs[1]") != NULL);
    REFUSES(ricci_copy(&cases[i].view, &x->view, NULL), cases[i].words);
  }
  ricci_view conjugated = out->view;
  conjugated.flags = RICCI_CONJUGATE;
  REFUSES(ricci_copy(&conjugated, &x->view, NULL), "output");
  CHECK(matches(out, before));
  ricci_tensor_destroy(tensor);
  ricci_sparse_destroy(sparse);
}

static void malformed_options_and_formulas(void) {
  const ricci_view* x = &dense(RICCI_FLOAT64, "ij")->view;
  Array* out = dense(RICCI_FLOAT64, "ij");
  const Number* before = snapshot(out);
  const struct {
    ricci_options options;
    const char* words;
  } options[] = {{{.size_count = 1}, "sizes is NULL"},
                 {{.size_count = -1}, "negative"},
                 {{.sizes = &(ricci_size){NULL, 2}, .size_count = 1}, "sizes[0].name is NULL"},
                 {{.dtype = -1}, "dtype"},
                 {{.precision = 4}, "precision"},
                 {{.format = 4}, "format"},
                 {{.threads = -1}, "threads"},
                 {{.device = 3}, "device"},
                 {{.extra_device_count = 1}, "extra_devices"},
                 {{.search = 4}, "search"},
                 {{.path = (const int32_t[]){0, 1}}, "path"},
                 {{.c = &(ricci_view){0}}, "options.c"},
                 {{.reserved = {[14] = 1}}, "later release"}};
  for (size_t i = 0; i < sizeof options / sizeof options[0]; ++i) {
    REFUSES(ricci_copy(&out->view, x, &options[i].options), options[i].words);
  }
  ricci_options uninitialised;
  memset(&uninitialised, 0xa5, sizeof uninitialised);
  REFUSES(ricci_copy(&out->view, x, &uninitialised), "uninitialised");

  const char* same = "i j -> i j";
  const struct {
    ricci_formula formula;
    const char* words;
  } formulas[] = {
      {{.verb = 11}, "verb is 11"},
      {{.verb = RICCI_REPEAT}, "pattern is NULL"},
      {{.verb = RICCI_REDUCE, .pattern = same, .reducer = 10}, "reducer is 10"},
      {{.verb = RICCI_REPEAT, .pattern = same, .reducer = RICCI_MAX}, "the verb has none"},
      {{.verb = RICCI_MAP, .pattern = same, .join = -1}, "join"},
      {{.verb = RICCI_MAP, .pattern = same, .transforms = &(ricci_transform){"zeta", NULL}},
       "zeta"},
      {{.verb = RICCI_PAD}, "margins is NULL"},
      {{.verb = RICCI_PAD, .pad_mode = 5}, "mode is 5"},
      {{.pattern = "ij", .reserved = {1}}, "later release"}};
  for (size_t i = 0; i < sizeof formulas / sizeof formulas[0]; ++i) {
    REFUSES(ricci_run(&formulas[i].formula, &out->view, 1, x, NULL), formulas[i].words);
  }
  REFUSES(ricci_einsum("ij", &out->view, -1, x, NULL), "negative");
  REFUSES(ricci_run(&(ricci_formula){.verb = RICCI_PAD}, &out->view, 0, NULL, NULL), "count");
  FAILS(ricci_einsum("", &out->view, 0, NULL, NULL), RICCI_ERROR_REFUSED, "0 operands");
  FAILS(ricci_stack(&out->view, 0, NULL, 0, NULL), RICCI_ERROR_REFUSED, "at least one operand");
  ricci_plan* plan = NULL;
  REFUSES(ricci_plan_create(&(ricci_formula){.verb = RICCI_STACK}, &out->view, 1, x, NULL, &plan),
          "no plan");
  ricci_sparse* sparse = NULL;
  REFUSES(ricci_sparse_from_dense(x, &(ricci_options){.alpha = RICCI_REAL(2)}, &sparse), "alpha");
  ricci_task* task = NULL;
  REFUSES(ricci_sparse_from_dense(x, &(ricci_options){.task = &task}, &sparse), "task");
  CHECK(matches(out, before));
}

/// The views are all malformed, so the message tells whether any of them was read.
static void too_many_operands(void) {
  enum { limit = 200000 };
  const ricci_view* out = &dense(RICCI_FLOAT64, "i")->view;
  ricci_view* views = calloc(limit + 1, sizeof *views);
  const char* words = "200001 operands, but the limit is 200000";
  FAILS(ricci_einsum("i", out, limit + 1, views, NULL), RICCI_ERROR_REFUSED, words);
  ricci_plan* plan = NULL;
  const ricci_formula formula = {.verb = RICCI_CONTRACT, .pattern = "i"};
  FAILS(ricci_plan_create(&formula, out, limit + 1, views, NULL, &plan), RICCI_ERROR_REFUSED,
        words);
  REFUSES(ricci_einsum("i", out, limit, views, NULL), "inputs[0]");
  REFUSES(ricci_concatenate(out, limit + 1, views, 0, NULL), "inputs[0]");
  const ricci_formula stacked = {.verb = RICCI_REARRANGE, .pattern = "n i -> (n i)", .stacked = 1};
  REFUSES(ricci_run(&stacked, out, limit + 1, views, NULL), "inputs[0]");
  free(views);
}

/// Makes a call once for each of its pointers: `P(x)` is NULL in one turn, and `x` in the others.
static int countdown;
#define P(pointer) (take_turn() ? NULL : (pointer))
#define NEEDS_EACH(call)                \
  for (int turn = 0;; ++turn) {         \
    countdown = turn;                   \
    if (turn == count_of(#call)) break; \
    REFUSES(call, "is NULL");           \
  }

static bool take_turn(void) { return countdown-- == 0; }

static int count_of(const char* call) {
  int count = 0;
  while ((call = strstr(call + 1, "P(")) != NULL) ++count;
  return count;
}

static void null_in_dense_calls(void) {
  Array* array = dense(RICCI_FLOAT64, "ag");
  const ricci_view* x = &array->view;
  const ricci_view* y = &dense(RICCI_FLOAT64, "ag")->view;
  const char* same = "i j -> i j";
  const ricci_formula formula = {.pattern = "ij"};
  const ricci_margin margins[2] = {{0, 0}, {0, 0}};
  int64_t extent = 0;
  int flag = 0;
  ricci_shape shape;
  ricci_tensor* made = NULL;
  ricci_sparse* sparse = NULL;
  NEEDS_EACH(ricci_einsum(P("ij"), P(y), 1, P(x), NULL));
  NEEDS_EACH(ricci_contract(P(same), P(y), 1, P(x), NULL));
  NEEDS_EACH(ricci_rearrange(P(same), P(y), P(x), NULL));
  NEEDS_EACH(ricci_reduce(P(same), P(y), P(x), RICCI_SUM, NULL));
  NEEDS_EACH(ricci_repeat(P(same), P(y), P(x), NULL));
  NEEDS_EACH(ricci_einops(P(same), P(y), P(x), NULL));
  NEEDS_EACH(ricci_map(P(same), P(y), 1, P(x), NULL, RICCI_JOIN_ADD, NULL));
  NEEDS_EACH(ricci_copy(P(y), P(x), NULL));
  NEEDS_EACH(ricci_concatenate(P(y), 1, P(x), 0, NULL));
  NEEDS_EACH(ricci_stack(P(y), 1, P(x), 0, NULL));
  NEEDS_EACH(ricci_pad(P(y), P(x), P(margins), RICCI_PAD_EDGE, NULL, NULL));
  NEEDS_EACH(ricci_pack(P("i *"), P(y), 1, P(x), NULL));
  NEEDS_EACH(ricci_unpack(P("i *"), 1, P(y), P(x), NULL));
  NEEDS_EACH(ricci_parse_shape(P("i j"), P(x), P("i"), P(&extent)));
  NEEDS_EACH(ricci_run(P(&formula), P(y), 1, P(x), NULL));
  NEEDS_EACH(ricci_result_shape(P(&formula), 1, P(x), NULL, P(&shape)));
  NEEDS_EACH(ricci_evaluate(P(&formula), 1, P(x), NULL, P(&made)));
  NEEDS_EACH(ricci_evaluate_sparse(P(&formula), 1, P(x), NULL, P(&sparse)));
  NEEDS_EACH(ricci_gpu_count(P(&flag)));
  NEEDS_EACH(ricci_get_device_info(RICCI_CPU, P(&(ricci_device_info){0})));
  NEEDS_EACH(ricci_get_statistics(RICCI_CPU, P(&(ricci_statistics){0})));

  ricci_plan* plan = NULL;
  const char* text = NULL;
  NEEDS_EACH(ricci_plan_create(P(&formula), P(y), 1, P(x), NULL, P(&plan)));
  OK(ricci_plan_create(&formula, y, 1, x, NULL, &plan));
  NEEDS_EACH(ricci_plan_run(P(plan), P(y), 1, P(x), NULL));
  NEEDS_EACH(ricci_plan_execute(P(plan), P(array->block), 1, P(&y->data), NULL));
  NEEDS_EACH(ricci_plan_get_info(P(plan), P(&(ricci_plan_info){0})));
  NEEDS_EACH(ricci_plan_explain(P(plan), P(&text)));
  ricci_plan_destroy(plan);

  ricci_tensor* tensor = tensor_like(array, RICCI_CPU);
  ricci_access* access = NULL;
  void* data = NULL;
  NEEDS_EACH(ricci_tensor_create(RICCI_INT8, 2, P(x->extents), 0, P(&made)));
  NEEDS_EACH(ricci_tensor_create_uninitialized(RICCI_INT8, 2, P(x->extents), 0, P(&made)));
  NEEDS_EACH(ricci_tensor_wrap(P(array->block), RICCI_INT8, 2, P(x->extents), 0, P(&made)));
  NEEDS_EACH(ricci_tensor_get_shape(P(tensor), P(&shape)));
  NEEDS_EACH(ricci_tensor_get_device(P(tensor), P(&flag)));
  NEEDS_EACH(ricci_tensor_has_copy(P(tensor), RICCI_CPU, P(&flag)));
  NEEDS_EACH(ricci_tensor_place(P(tensor), RICCI_CPU, RICCI_COPIES_KEEP, NULL));
  NEEDS_EACH(ricci_tensor_discard(P(tensor), RICCI_CPU));
  NEEDS_EACH(ricci_tensor_discard_all(P(tensor)));
  NEEDS_EACH(ricci_tensor_wait(P(tensor)));
  NEEDS_EACH(ricci_tensor_access(P(tensor), RICCI_READ, P(&data), P(&access)));
  NEEDS_EACH(ricci_tensor_lend(P(tensor), RICCI_CPU, RICCI_READ, NULL, P(&data), P(&access)));
  ricci_tensor_destroy(tensor);

  ricci_task* task = NULL;
  OK(ricci_copy(y, x, &(ricci_options){.task = &task}));
  OK(ricci_task_wait(task));
  NEEDS_EACH(ricci_task_wait(P(task)));
  NEEDS_EACH(ricci_task_wait_for(P(task), 1, P(&flag)));
  NEEDS_EACH(ricci_task_get_info(P(task), P(&(ricci_task_info){0})));
  NEEDS_EACH(ricci_task_cancel(P(task)));
  REFUSES(ricci_task_wait_for(task, NAN, &flag), "seconds");
  ricci_task_destroy(task);

  NEEDS_EACH(ricci_svd(P("i j -> i k, k j"), P(x), NULL, NULL, P(&(ricci_svd_result){0})));
  NEEDS_EACH(ricci_qr(P("i j -> i k, k j"), P(x), RICCI_LEFT, NULL, P(&made), P(&tensor)));
  NEEDS_EACH(ricci_orthogonalize(P("i j -> i, j"), P(y), P(x), NULL));
}

static void null_in_sparse_calls(void) {
  const int64_t shape[] = {1, 1};
  const int32_t numbers[] = {0, 1};
  const ricci_view zero = {.data = numbers, .dtype = RICCI_INT32, .rank = 1, .extents = shape};
  const ricci_view both = {
      .data = numbers, .dtype = RICCI_INT32, .rank = 1, .extents = (const int64_t[]){2}};
  const ricci_view coordinates[] = {zero, zero};
  double value = 2;
  const ricci_view one = {.data = &value, .dtype = RICCI_FLOAT64, .rank = 1, .extents = shape};
  ricci_sparse* a = NULL;
  ricci_sparse* made = NULL;
  const void* array = NULL;
  OK(ricci_sparse_from_triplets(2, shape, coordinates, &one, NULL, &a));
  NEEDS_EACH(ricci_sparse_from_triplets(2, P(shape), P(coordinates), P(&one), NULL, P(&made)));
  NEEDS_EACH(ricci_sparse_wrap(RICCI_CSR, 1, 1, P(&both), P(&zero), P(&one), NULL, P(&made)));
  NEEDS_EACH(ricci_sparse_from_dense(P(&one), NULL, P(&made)));
  NEEDS_EACH(ricci_sparse_convert(P(a), NULL, P(&made)));
  NEEDS_EACH(ricci_sparse_with_values(P(a), P(&one), NULL, P(&made)));
  NEEDS_EACH(ricci_sparse_drop_zeros(P(a), 0, NULL, P(&made)));
  NEEDS_EACH(ricci_sparse_add(P(a), NULL, P(a), NULL, P(&made)));
  NEEDS_EACH(ricci_sparse_get_info(P(a), P(&(ricci_sparse_info){0})));
  NEEDS_EACH(ricci_sparse_get(P(a), P(((const int64_t[]){0, 0})), P(&(ricci_scalar){0})));
  NEEDS_EACH(ricci_sparse_values(P(a), P(&array)));
  NEEDS_EACH(ricci_sparse_offsets(P(a), P(&array)));
  NEEDS_EACH(ricci_sparse_indices(P(a), 1, P(&array)));

  ricci_assembly* assembly = NULL;
  NEEDS_EACH(ricci_assembly_create(2, P(shape), P(coordinates), NULL, P(&assembly)));
  OK(ricci_assembly_create(2, shape, coordinates, NULL, &assembly));
  NEEDS_EACH(ricci_assemble(P(assembly), P(&one), NULL, P(&made)));
  ricci_assembly_destroy(assembly);

  ricci_solver* solver = NULL;
  NEEDS_EACH(ricci_solver_create(P(a), NULL, NULL, P(&solver)));
  OK(ricci_solver_create(a, NULL, NULL, &solver));
  NEEDS_EACH(ricci_solver_factorize(P(solver), P(a), NULL));
  NEEDS_EACH(ricci_solver_solve(P(solver), P(&one), P(&one), NULL));
  NEEDS_EACH(ricci_solver_get_info(P(solver), P(&(ricci_solver_info){0})));
  ricci_solver_destroy(solver);
  const ricci_operator matrix = {.matrix = a};
  NEEDS_EACH(ricci_cg(P(&matrix), P(&one), P(&one), NULL, NULL, NULL));
  NEEDS_EACH(ricci_bicgstab(P(&matrix), P(&one), P(&one), NULL, NULL, NULL));
  REFUSES(ricci_cg(&(ricci_operator){0}, &one, &one, NULL, NULL, NULL), "a matrix or a product");
  ricci_sparse_destroy(a);
}

static void destroying_null(void) {
  ricci_plan_destroy(NULL);
  ricci_tensor_destroy(NULL);
  ricci_access_end(NULL);
  ricci_task_destroy(NULL);
  ricci_sparse_destroy(NULL);
  ricci_assembly_destroy(NULL);
  ricci_solver_destroy(NULL);
}

static int give_up(void* state, double done) {
  *(double*)state = done;
  return 1;
}

static void statuses_of_the_library(void) {
  const ricci_view* x = &dense(RICCI_COMPLEX128, "ij")->view;
  Array* out = dense(RICCI_FLOAT64, "ij");
  const Number* before = snapshot(out);
  FAILS(ricci_copy(&out->view, x, NULL), RICCI_ERROR_DTYPE, "complex128");
  FAILS(ricci_einsum("ij->ji", &out->view, 1, &out->view, NULL), RICCI_ERROR_REFUSED, "shape");
  FAILS(ricci_einsum("i$", &out->view, 1, x, NULL), RICCI_ERROR_REFUSED, "'$' is no label");
  FAILS(ricci_copy(&out->view, &out->view, &(ricci_options){.device = RICCI_CUDA + 999}),
        RICCI_ERROR_REFUSED, "cuda:999");
  CHECK(matches(out, before));

  double total = 0;
  double done = -1;
  FAILS(ricci_einsum("ij,ij->", &(ricci_view){.data = &total, .dtype = RICCI_FLOAT64}, 2,
                     (ricci_view[]){vast_matrix(), vast_matrix()},
                     &(ricci_options){.progress = give_up, .progress_state = &done}),
        RICCI_ERROR_INTERRUPTED, "interrupted");
  CHECK(done >= 0 && done < 1);

  CHECK(strcmp(ricci_status_name(RICCI_ERROR_MEMORY), "RICCI_ERROR_MEMORY") == 0);
  CHECK(strcmp(ricci_status_name(99), "unknown status") == 0);
  CHECK(ricci_dtype_size(RICCI_COMPLEX64) == 8 && ricci_dtype_size(0) == 0);
}

int main(void) {
  start();
  CHECK(strcmp(ricci_error_message(), "") == 0);
  malformed_views();
  malformed_options_and_formulas();
  too_many_operands();
  null_in_dense_calls();
  null_in_sparse_calls();
  destroying_null();
  statuses_of_the_library();
  return finish();
}
