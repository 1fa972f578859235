// Sparse tensors and the solvers.

#include "support.h"

/// Keeps about a third of the elements.
static Array* thinned(Array* array) {
  for (int64_t i = 0; i < array->span; ++i) {
    if (random_below(3) != 0) store(array, i, 0);
  }
  return array;
}

static ricci_sparse* sparse_of(const Array* array) {
  ricci_sparse* result = NULL;
  OK(ricci_sparse_from_dense(&array->view, NULL, &result));
  return result;
}

/// Whether it has the expected values, in the shape of `like`. It is destroyed.
static bool consumed_matches(ricci_sparse* a, const Array* like, const Number* expected) {
  Array* out = blanked(dense(like->view.dtype, like->term));
  OK(ricci_copy(&out->view, &(ricci_view){.sparse = a}, NULL));
  ricci_sparse_destroy(a);
  return matches(out, expected);
}

static void triplets(void) {
  extent_of['t'] = 60;
  Array* rows = dense(RICCI_INT32, "t");
  Array* columns = dense(RICCI_INT32, "t");
  Array* values = scattered(RICCI_FLOAT64, "t");
  Array* sum = dense(RICCI_FLOAT64, "ij");
  Number* expected = expected_sum(sum, 0, 0, NULL, 0, NULL);
  FOR_ALL(p, "t") {
    store(rows, p.at['t'], (double)(p.at['i'] = random_below((int)extent_of['i'])));
    store(columns, p.at['t'], (double)(p.at['j'] = random_below((int)extent_of['j'])));
    expected[position_of(sum, &p)] += element(values, &p);
  }
  const ricci_view coordinates[] = {rows->view, columns->view};
  ricci_sparse* a = NULL;
  OK(ricci_sparse_from_triplets(2, sum->extents, coordinates, &values->view, NULL, &a));

  ricci_sparse_info info;
  OK(ricci_sparse_get_info(a, &info));
  CHECK(info.format == RICCI_CSR && info.index_dtype == RICCI_INT32 && info.device == RICCI_CPU);
  CHECK(info.shape.dtype == RICCI_FLOAT64 && info.shape.extents[1] == extent_of['j']);
  const void* arrays[3];
  OK(ricci_sparse_offsets(a, &arrays[0]));
  OK(ricci_sparse_indices(a, 1, &arrays[1]));
  OK(ricci_sparse_values(a, &arrays[2]));
  const int32_t* offsets = arrays[0];
  CHECK(offsets[extent_of['i']] == info.entries);
  for (int64_t row = 0; row < extent_of['i']; ++row) {
    for (int32_t at = offsets[row]; at < offsets[row + 1]; ++at) {
      const int64_t column = ((const int32_t*)arrays[1])[at];
      ricci_scalar value;
      OK(ricci_sparse_get(a, (const int64_t[]){row, column}, &value));
      CHECK(value.real == ((const double*)arrays[2])[at]);
      CHECK(value.real == creal(expected[(row * extent_of['j']) + column]));
    }
  }
  FAILS(ricci_sparse_indices(a, 0, &arrays[1]), RICCI_ERROR_REFUSED, "compressed");
  CHECK(consumed_matches(a, sum, expected));

  ricci_assembly* assembly = NULL;
  OK(ricci_assembly_create(2, sum->extents, coordinates, NULL, &assembly));
  OK(ricci_assemble(assembly, &values->view, NULL, &a));
  ricci_assembly_destroy(assembly);
  CHECK(consumed_matches(a, sum, expected));

  store(rows, 7, (double)extent_of['i']);
  FAILS(ricci_sparse_from_triplets(2, sum->extents, coordinates, &values->view, NULL, &a),
        RICCI_ERROR_REFUSED, "position 7");
  CHECK(a == NULL);
}

static ricci_view vector_of(const void* data, ricci_dtype dtype, const int64_t* length) {
  return (ricci_view){.data = data, .dtype = dtype, .rank = 1, .extents = length};
}

static void wrapped_arrays(void) {
  const int64_t three = 3;
  const int64_t offsets[] = {0, 2, 3};
  const int64_t rows[] = {0, 2, 1};
  double values[] = {5, 0.25, 7};
  const ricci_view vectors[] = {vector_of(offsets, RICCI_INT64, &three),
                                vector_of(rows, RICCI_INT64, &three),
                                vector_of(values, RICCI_FLOAT64, &three)};
  ricci_sparse* a = NULL;
  ricci_sparse* made = NULL;
  OK(ricci_sparse_wrap(RICCI_CSC, 3, 2, &vectors[0], &vectors[1], &vectors[2], NULL, &a));
  OK(ricci_sparse_convert(a, &(ricci_options){.format = RICCI_COO, .dtype = RICCI_FLOAT32}, &made));
  ricci_sparse_info info;
  OK(ricci_sparse_get_info(made, &info));
  CHECK(info.format == RICCI_COO && info.shape.dtype == RICCI_FLOAT32);
  values[2] = 8;

  extent_of['r'] = 3;
  extent_of['s'] = 2;
  const Array* like = dense(RICCI_FLOAT64, "rs");
  CHECK(consumed_matches(made, like, (const Number[]){5, 0, 0, 7, 0.25, 0}));
  OK(ricci_sparse_drop_zeros(a, 0.5, NULL, &made));
  CHECK(consumed_matches(made, like, (const Number[]){5, 0, 0, 8, 0, 0}));
  const ricci_view others = vector_of((const double[]){1, 2, 3}, RICCI_FLOAT64, &three);
  OK(ricci_sparse_with_values(a, &others, NULL, &made));
  CHECK(consumed_matches(made, like, (const Number[]){1, 0, 0, 3, 2, 0}));
  ricci_sparse_destroy(a);
}

static void algebra(void) {
  Array* x[] = {thinned(dense(RICCI_COMPLEX128, "ij")), thinned(scattered(RICCI_FLOAT64, "jk"))};
  ricci_sparse* a = sparse_of(x[0]);
  ricci_sparse* b = sparse_of(x[1]);
  x[0]->view.flags = RICCI_CONJUGATE;
  const ricci_view both_sparse[] = {{.sparse = a, .flags = RICCI_CONJUGATE}, {.sparse = b}};
  const ricci_view mixed[] = {both_sparse[0], x[1]->view};
  const ricci_formula formula = {.pattern = "ij,jk->ki"};
  Array* out = blanked(dense(RICCI_COMPLEX128, "ki"));
  const Number* expected = expected_sum(out, 1, 2, x, 0, NULL);

  OK(ricci_run(&formula, &out->view, 2, mixed, NULL));
  CHECK(matches(out, expected));
  ricci_sparse* made = NULL;
  OK(ricci_evaluate_sparse(&formula, 2, both_sparse, NULL, &made));
  CHECK(consumed_matches(made, out, expected));
  ricci_tensor* tensor = NULL;
  OK(ricci_evaluate(&formula, 2, both_sparse, NULL, &tensor));
  CHECK(tensor_matches(tensor, blanked(out), expected));
  ricci_tensor_destroy(tensor);

  // The plan and its task outlive the handles.
  Array* c = thinned(dense(RICCI_COMPLEX128, "ki"));
  made = sparse_of(c);
  const ricci_options adding = {.beta = RICCI_REAL(2), .c = &(ricci_view){.sparse = made}};
  ricci_plan* plan = NULL;
  OK(ricci_plan_create(&formula, &out->view, 2, mixed, &adding, &plan));
  ricci_sparse_destroy(made);
  expected = expected_sum(out, 1, 2, x, 2, c);
  OK(ricci_plan_run(plan, &blanked(out)->view, 2, mixed, NULL));
  CHECK(matches(out, expected));
  FAILS(ricci_plan_run(plan, &out->view, 2, mixed, &(ricci_run_options){.alpha = RICCI_REAL(2)}),
        RICCI_ERROR_ARGUMENT, "sparse");
  ricci_task* task = NULL;
  OK(ricci_plan_run(plan, &blanked(out)->view, 2, mixed, &(ricci_run_options){.task = &task}));
  ricci_plan_destroy(plan);
  ricci_sparse_destroy(a);
  OK(ricci_task_wait(task));
  ricci_task_destroy(task);
  CHECK(matches(out, expected));

  Array* other = thinned(dense(RICCI_FLOAT64, "jk"));
  a = sparse_of(other);
  OK(ricci_sparse_add(a, RICCI_REAL(-3), b, NULL, &made));
  CHECK(consumed_matches(made, other, expected_sum(other, -3, 1, &x[1], 1, other)));
  ricci_sparse_destroy(a);
  ricci_sparse_destroy(b);
}

enum { order = 30 };

/// Diagonally dominant, and symmetric if asked.
static Array* system_matrix(bool symmetric) {
  Array* a = thinned(dense(RICCI_FLOAT64, "mn"));
  for (int64_t i = 0; i < order; ++i) {
    store(a, (i * order) + i, 60 + random_below(20));
    for (int64_t j = 0; symmetric && j < i; ++j)
      store(a, (i * order) + j, load(a, (j * order) + i));
  }
  return a;
}

/// The right side for which `x` is the solution.
static Array* right_side(Array* a, Array* x, const char* term) {
  Array* b = scattered(RICCI_FLOAT64, term);
  const Number* product = expected_sum(b, 1, 2, (Array*[]){a, x}, 0, NULL);
  for (int64_t i = 0; i < b->span; ++i) store(b, i, product[i]);
  return b;
}

static void direct_solver(void) {
  for (int symmetric = 0; symmetric < 2; ++symmetric) {
    Array* a = system_matrix(symmetric);
    Array* x = dense(RICCI_FLOAT64, "nk");
    const Array* b = right_side(a, x, "mk");
    const Number* expected = snapshot(x);
    ricci_sparse* matrix = sparse_of(a);
    ricci_solver* solver = NULL;
    OK(ricci_solver_create(matrix, NULL, NULL, &solver));
    ricci_solver_info info;
    OK(ricci_solver_get_info(solver, &info));
    CHECK(info.size == order && info.factor_entries > order && info.condition >= 1);
    CHECK(info.method == (symmetric ? RICCI_FACTOR_LLT : RICCI_FACTOR_LU));
    OK(ricci_solver_solve(solver, &blanked(x)->view, &b->view, NULL));
    CHECK(matches(x, expected));

    ricci_sparse* changed = NULL;
    OK(ricci_sparse_add(matrix, NULL, matrix, NULL, &changed));
    OK(ricci_solver_factorize(solver, changed, NULL));
    ricci_sparse_destroy(changed);
    expected = expected_sum(x, 0.5, 1, &x, 0, NULL);
    OK(ricci_solver_solve(solver, &x->view, &b->view, NULL));
    CHECK(matches(x, expected));

    OK(ricci_sparse_add(matrix, RICCI_REAL(-1), matrix, NULL, &changed));
    FAILS(ricci_solver_factorize(solver, changed, NULL), RICCI_ERROR_UNSOLVABLE, "singular");
    ricci_sparse_destroy(changed);
    ricci_solver_destroy(solver);
    FAILS(ricci_solver_create(matrix, &(ricci_direct_options){.method = RICCI_FACTOR_LLT}, NULL,
                              &solver),
          symmetric ? RICCI_OK : RICCI_ERROR_UNSOLVABLE, symmetric ? "" : "not symmetric");
    ricci_solver_destroy(solver);
    ricci_sparse_destroy(matrix);
  }
}

static int multiply(void* state, void* y, const void* x) {
  for (int64_t i = 0; i < order; ++i) {
    double sum = 0;
    for (int64_t j = 0; j < order; ++j)
      sum += creal(load(state, (i * order) + j)) * ((const double*)x)[j];
    ((double*)y)[i] = sum;
  }
  return 0;
}

/// The identity, until its count of calls runs out.
static int count_down(void* state, void* y, const void* x) {
  memcpy(y, x, order * sizeof(double));
  return --*(int*)state < 0;
}

static void iterative_solvers(void) {
  for (int symmetric = 0; symmetric < 2; ++symmetric) {
    Array* a = system_matrix(symmetric);
    Array* x = dense(RICCI_FLOAT64, "n");
    const ricci_view* b = &right_side(a, x, "m")->view;
    const Number* expected = snapshot(x);
    ricci_sparse* matrix = sparse_of(a);
    int calls_left = 1000;
    const ricci_operator stored = {.matrix = matrix};
    const ricci_operator implicit = {
        .product = multiply, .state = a, .size = order, .dtype = RICCI_FLOAT64};
    const ricci_operator identity = {
        .product = count_down, .state = &calls_left, .size = order, .dtype = RICCI_FLOAT64};
    ricci_status (*const solve)(const ricci_operator*, const ricci_view*, const ricci_view*,
                                const ricci_iterative_options*, const ricci_options*,
                                ricci_convergence*) = symmetric ? ricci_cg : ricci_bicgstab;
    ricci_convergence report;

    ricci_iterative_options how = {
        .tolerance = 1e-14,
        .preconditioner = symmetric ? RICCI_PRECONDITION_IC : RICCI_PRECONDITION_ILU};
    OK(solve(&stored, &blanked(x)->view, b, &how, NULL, &report));
    CHECK(matches(x, expected) && report.iterations > 0 && report.residual <= 1e-14);
    how = (ricci_iterative_options){.tolerance = 1e-14, .inverse = &identity};
    OK(solve(&implicit, &blanked(x)->view, b, &how, NULL, NULL));
    CHECK(matches(x, expected) && calls_left < 1000);
    OK(solve(&stored, &x->view, b, &(ricci_iterative_options){.guess = &x->view}, NULL, &report));
    CHECK(matches(x, expected) && report.iterations == 0);

    calls_left = 1;
    FAILS(solve(&implicit, &x->view, b, &how, NULL, NULL), RICCI_ERROR_INTERRUPTED, "interrupted");
    FAILS(solve(&stored, &blanked(x)->view, b, &(ricci_iterative_options){.max_iterations = 1},
                NULL, &report),
          RICCI_ERROR_NOT_CONVERGED, "did not converge");
    CHECK(report.iterations == 1 && report.residual > 1e-8 && isfinite(creal(load(x, 0))));
    FAILS(solve(&stored, &a->view, b, NULL, NULL, NULL), RICCI_ERROR_REFUSED, "shape");
    ricci_sparse_destroy(matrix);
  }
}

int main(void) {
  start();
  triplets();
  wrapped_arrays();
  algebra();
  extent_of['m'] = extent_of['n'] = order;
  direct_solver();
  iterative_solvers();
  return finish();
}
