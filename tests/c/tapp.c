// TAPP: random products against plain loops, the error codes, and the habits of its clients.

#include <tapp.h>

#include "support.h"

/// By TAPP's datatype.
static const ricci_dtype dtypes[] = {RICCI_FLOAT32,    RICCI_FLOAT64, RICCI_COMPLEX64,
                                     RICCI_COMPLEX128, RICCI_FLOAT16, RICCI_BFLOAT16};

/// What an uninitialised handle may hold.
static const intptr_t garbage = 0x5a5a5a5;

/// The errors that are Ricci's own.
enum {
  null_argument = 100,
  unknown_datatype = 101,
  unknown_precision = 103,
  unknown_key = 104,
  negative_batch = 105
};

static TAPP_datatype type_of(const Array* array) {
  TAPP_datatype type = 0;
  while (dtypes[type] != array->view.dtype) ++type;
  return type;
}

/// For A, B, C and D. The infos and the labels are gone before the plan is used.
static TAPP_error plan_for(TAPP_tensor_product* plan, Array* const x[4], TAPP_prectype prec) {
  TAPP_tensor_info infos[4];
  TAPP_element_op ops[4];
  int64_t labels[4][max_axes];
  for (int i = 0; i < 4; ++i) {
    const int rank = x[i]->view.rank;
    CHECK(TAPP_create_tensor_info(&infos[i], type_of(x[i]), rank, x[i]->extents, x[i]->strides) ==
          0);
    ops[i] = x[i]->view.flags == RICCI_CONJUGATE ? TAPP_CONJUGATE : TAPP_IDENTITY;
    // Labels are any integers, even ones that agree in their low bits.
    for (int axis = 0; axis < rank; ++axis)
      labels[i][axis] = (x[i]->term[axis] - 'c') * (1LL << 40);
  }
  const TAPP_error error = TAPP_create_tensor_product(plan, garbage, ops[0], infos[0], labels[0],
                                                      ops[1], infos[1], labels[1], ops[2], infos[2],
                                                      labels[2], ops[3], infos[3], labels[3], prec);
  for (int i = 0; i < 4; ++i) CHECK(TAPP_destroy_tensor_info(infos[i]) == 0);
  return error;
}

static void add_label(char* term, char label) {
  const int length = (int)strlen(term);
  if (length == 5) return;
  const int place = random_below(length + 1);
  term[length] = term[place];
  term[place] = label;
}

/// Each label lies in any of A, B and D, at times twice, but never in D alone.
static void draw_terms(char terms[3][max_axes]) {
  for (char label = 'a'; label != 'f'; ++label) {
    extent_of[(int)label] = random_below(40) == 0 ? 0 : 1 + random_below(4);
    for (int i = 0; i < 3; ++i) {
      const bool is_possible = i < 2 || strchr(terms[0], label) || strchr(terms[1], label);
      if (!is_possible || random_below(2) == 0) continue;
      add_label(terms[i], label);
      if (random_below(8) == 0) add_label(terms[i], label);
    }
  }
}

static void random_product(bool mixed) {
  char terms[3][max_axes] = {{0}};
  draw_terms(terms);
  const int common = random_below(6);
  Array* x[4];
  for (int i = 0; i < 4; ++i) {
    x[i] = scattered(dtypes[mixed ? random_below(6) : common], terms[i < 3 ? i : 2]);
    if (random_below(3) == 0) x[i]->view.flags = RICCI_CONJUGATE;
  }
  Array* d = x[3];
  Array* alpha = dense(d->view.dtype, "");
  Array* beta = dense(d->view.dtype, "");
  enum { separate, in_place, absent } addend = random_below(3);
  Array same = *d;
  same.view.flags = x[2]->view.flags;
  if (addend == in_place) x[2] = &same;
  if (addend == absent) {
    store(beta, 0, 0);
    blanked(d);
  }

  Number* expected = expected_sum(d, load(alpha, 0), 2, x, load(beta, 0), x[2]);
  if (d->view.flags == RICCI_CONJUGATE && has_points(d->term)) {
    FOR_ALL(p, d->term) expected[position_of(d, &p)] = conj(expected[position_of(d, &p)]);
  }
  const TAPP_prectype precs[] = {TAPP_DEFAULT_PREC,     TAPP_F32F32_ACCUM_F32,
                                 TAPP_F64F64_ACCUM_F64, TAPP_F16F16_ACCUM_F16,
                                 TAPP_F16F16_ACCUM_F32, TAPP_BF16BF16_ACCUM_F32};
  TAPP_tensor_product plan = 0;
  CHECK(plan_for(&plan, x, precs[random_below(2) * random_below(6)]) == 0);
  TAPP_status status = garbage;
  const bool holds =
      TAPP_execute_product(plan, garbage, &status, alpha->block, first_of(x[0]), first_of(x[1]),
                           beta->block, addend == absent ? TAPP_IN_PLACE : first_of(x[2]),
                           first_of(d)) == 0 &&
      matches(d, expected);
  CHECK(holds);
  if (!holds)
    fprintf(stderr, "  %s,%s->%s: %s\n", terms[0], terms[1], terms[2], ricci_error_message());
  CHECK(TAPP_destroy_status(status) == 0 && TAPP_destroy_tensor_product(plan) == 0);
}

/// 4097 * 4097 does not fit float32, and in one of the two orders no fused addition can save it.
static void precision(void) {
  extent_of['k'] = 2;
  Array* x[] = {dense(RICCI_FLOAT32, "k"), dense(RICCI_FLOAT32, "k"), dense(RICCI_FLOAT32, ""),
                dense(RICCI_FLOAT32, "")};
  const float a[] = {4097, -4096};
  const float b[] = {4097, 4098};
  const float swapped_a[] = {-4096, 4097};
  const float swapped_b[] = {4098, 4097};
  const float one = 1;
  const float zero = 0;
  float d[2] = {0, 0};
  TAPP_tensor_product plan = 0;
  CHECK(plan_for(&plan, x, TAPP_F64F64_ACCUM_F64) == 0);
  CHECK(TAPP_execute_product(plan, 0, NULL, &one, a, b, &zero, NULL, &d[0]) == 0);
  CHECK(TAPP_execute_product(plan, 0, NULL, &one, swapped_a, swapped_b, &zero, NULL, &d[1]) == 0);
  CHECK(d[0] == 1 && d[1] == 1);
  TAPP_destroy_tensor_product(plan);
}

static void batches(void) {
  enum { count = 3 };
  const void* data[3][count];
  void* outputs[count];
  Array* x[count][4];
  const Number* expected[count];
  const char* terms[] = {"ij", "jk", "ki", "ki"};
  for (int n = 0; n < count; ++n) {
    for (int i = 0; i < 4; ++i) x[n][i] = dense(RICCI_FLOAT64, terms[i]);
    for (int i = 0; i < 3; ++i) data[i][n] = x[n][i]->block;
    outputs[n] = x[n][3]->block;
    expected[n] = expected_sum(x[n][3], 2, 2, x[n], -1, x[n][2]);
  }
  const double alpha = 2;
  const double beta = -1;
  TAPP_tensor_product plan = 0;
  CHECK(plan_for(&plan, x[0], TAPP_DEFAULT_PREC) == 0);

  const Number* before = snapshot(x[0][3]);
  data[2][2] = NULL;
  CHECK(TAPP_execute_batched_product(plan, 0, NULL, count, &alpha, data[0], data[1], &beta, data[2],
                                     outputs) == 12);
  CHECK(matches(x[0][3], before));
  data[2][2] = x[2][2]->block;
  CHECK(TAPP_execute_batched_product(plan, 0, NULL, -1, &alpha, data[0], data[1], &beta, data[2],
                                     outputs) == negative_batch);
  CHECK(TAPP_execute_batched_product(plan, 0, NULL, 0, &alpha, NULL, NULL, &beta, NULL, NULL) == 0);
  CHECK(TAPP_execute_batched_product(plan, 0, NULL, count, &alpha, data[0], data[1], &beta, data[2],
                                     outputs) == 0);
  for (int n = 0; n < count; ++n) CHECK(matches(x[n][3], expected[n]));

  const void* a = data[0][0];
  const void* b = data[1][0];
  CHECK(TAPP_execute_product(plan, 0, NULL, &alpha, a, b, &beta, NULL, outputs[0]) == 12);
  CHECK(TAPP_execute_product(0, 0, NULL, &alpha, a, b, &beta, a, outputs[0]) == null_argument);
  CHECK(TAPP_execute_product(plan, 0, NULL, NULL, a, b, &beta, a, outputs[0]) == null_argument);
  CHECK(TAPP_execute_product(plan, 0, NULL, &alpha, NULL, b, &beta, a, outputs[0]) ==
        null_argument);
  CHECK(TAPP_execute_product(plan, 0, NULL, &alpha, a, b, NULL, a, outputs[0]) == null_argument);
  CHECK(TAPP_execute_product(plan, 0, NULL, &alpha, a, b, &beta, a, NULL) == null_argument);
  CHECK(matches(x[0][3], expected[0]));
  TAPP_destroy_tensor_product(plan);
}

static void output_over_an_input(void) {
  Array* a = dense(RICCI_FLOAT64, "ag");
  Array d = *a;
  memcpy(d.term, "am", 3);
  Array* x[] = {a, dense(RICCI_FLOAT64, "gm"), &d, &d};
  const Number* expected = expected_sum(&d, 1, 2, x, 0, NULL);
  TAPP_tensor_product plan = 0;
  CHECK(plan_for(&plan, x, TAPP_DEFAULT_PREC) == 0);
  CHECK(TAPP_execute_product(plan, 0, NULL, &(double){1}, a->block, x[1]->block, &(double){0}, NULL,
                             d.block) == 0);
  CHECK(matches(&d, expected));
  TAPP_destroy_tensor_product(plan);
}

static void error_codes(void) {
  // The change sets one extent, or with `is_stride` one stride, of one tensor.
  const struct {
    TAPP_error code;
    const char* terms[4];
    struct {
      int tensor, axis, value;
      bool is_stride;
    } change;
  } cases[] = {{1, {"ij", "jk", "ik", "ik"}, {1, 0, 1, false}},
               {2, {"ij", "jk", "ik", "ik"}, {0, 0, 1, false}},
               {3, {"ij", "jk", "ik", "ik"}, {1, 1, 1, false}},
               {4, {"ij", "jk", "il", "il"}, {0, 0, 0, true}},
               {5, {"ij", "jk", "i", "ik"}, {0, 0, 0, true}},
               {6, {"ij", "jk", "ki", "ik"}, {0, 0, 0, true}},
               {7, {"ij", "jk", "ik", "ik"}, {2, 1, 1, false}},
               {8, {"ij", "jk", "ik", "ik"}, {3, 0, 2, true}},
               {9, {"jj", "k", "k", "k"}, {0, 1, 1, false}},
               {10, {"i", "jj", "i", "i"}, {1, 0, 1, false}},
               {10, {"ij", "jj", "i", "i"}, {1, 1, 1, false}},
               {11, {"i", "", "ii", "ii"}, {3, 1, 1, false}}};
  for (size_t n = 0; n < sizeof cases / sizeof cases[0]; ++n) {
    Array* x[4];
    for (int i = 0; i < 4; ++i) x[i] = dense(RICCI_FLOAT64, cases[n].terms[i]);
    Array* changed = x[cases[n].change.tensor];
    (cases[n].change.is_stride ? changed->strides : changed->extents)[cases[n].change.axis] =
        cases[n].change.value;
    const Number* before = snapshot(x[3]);
    TAPP_tensor_product plan = 0;
    CHECK(plan_for(&plan, x, TAPP_DEFAULT_PREC) == cases[n].code);
    CHECK(TAPP_execute_product(plan, 0, NULL, &(double){1}, x[0]->block, x[1]->block, &(double){1},
                               x[2]->block, x[3]->block) == cases[n].code);
    CHECK(matches(x[3], before) && TAPP_destroy_tensor_product(plan) == 0);
  }

  Array* scalar = dense(RICCI_FLOAT64, "");
  TAPP_tensor_product plan = 0;
  CHECK(plan_for(&plan, (Array*[]){scalar, scalar, scalar, scalar}, 2) == unknown_precision);
  TAPP_destroy_tensor_product(plan);
  CHECK(TAPP_create_tensor_product(&plan, 0, 0, 0, NULL, 0, 0, NULL, 0, 0, NULL, 0, 0, NULL, -1) ==
        null_argument);
  TAPP_destroy_tensor_product(plan);
}

static void infos(void) {
  const int64_t two[] = {4, 5};
  TAPP_tensor_info info = garbage;
  CHECK(TAPP_create_tensor_info(&info, TAPP_F32, -1, two, two) == 13 && info == 0);
  CHECK(TAPP_create_tensor_info(&info, TAPP_F32, 1, (const int64_t[]){-1}, two) == 14);
  CHECK(TAPP_create_tensor_info(&info, 6, 2, two, two) == unknown_datatype);
  CHECK(TAPP_create_tensor_info(&info, TAPP_F32, 2, NULL, two) == null_argument);
  CHECK(TAPP_create_tensor_info(&info, TAPP_F32, 2, two, NULL) == null_argument);
  CHECK(TAPP_create_tensor_info(NULL, TAPP_F32, 2, two, two) == null_argument);
  CHECK(TAPP_get_nmodes(info) == -1 && TAPP_destroy_tensor_info(info) == 0);

  CHECK(TAPP_create_tensor_info(&info, TAPP_DCOMPLEX, 0, NULL, NULL) == 0);
  CHECK(TAPP_set_nmodes(info, 2) == 0 && TAPP_set_extents(info, two) == 0);
  CHECK(TAPP_set_strides(info, (const int64_t[]){1, -4}) == 0);
  CHECK(TAPP_set_nmodes(info, 3) == 0 && TAPP_get_nmodes(info) == 3);
  CHECK(TAPP_set_nmodes(info, -1) == 13 &&
        TAPP_set_extents(info, (const int64_t[]){2, 2, -2}) == 14);
  int64_t found[3];
  TAPP_get_extents(info, found);
  CHECK(found[0] == 4 && found[1] == 5 && found[2] == 1);
  TAPP_get_strides(info, found);
  CHECK(found[0] == 1 && found[1] == -4 && found[2] == 0);
  TAPP_destroy_tensor_info(info);
}

static void tokens_and_messages(void) {
  TAPP_handle handle = 0;
  TAPP_executor executor = 0;
  CHECK(TAPP_create_handle(&handle) == 0 && TAPP_create_executor(&executor) == 0);
  CHECK(TAPP_create_handle(NULL) == null_argument && TAPP_create_executor(NULL) == null_argument);
  void* value = &handle;
  CHECK(TAPP_attr_set(handle, 0, value) == unknown_key &&
        TAPP_attr_clear(handle, 0) == unknown_key);
  CHECK(TAPP_attr_get(handle, 0, &value) == unknown_key && value == NULL);
  CHECK(TAPP_destroy_handle(handle) == 0 && TAPP_destroy_executor(executor) == 0);
  CHECK(TAPP_destroy_handle(garbage) == 0);

  char unknown[128];
  char message[128];
  TAPP_explain_error(-7, sizeof unknown, unknown);
  for (TAPP_error error = 0; error <= 14; ++error) {
    CHECK(TAPP_check_success(error) == (error == 0));
    const size_t length = TAPP_explain_error(error, 0, NULL);
    CHECK(TAPP_explain_error(error, length + 1, message) == length && strlen(message) == length);
    CHECK(strcmp(message, unknown) != 0);
    CHECK(TAPP_explain_error(error, 4, message) == 3 && strlen(message) == 3);
  }
}

/// Both libraries use one Ricci.
static void shared_state(void) {
  Array* a = dense(RICCI_FLOAT64, "ij");
  Array* d = dense(RICCI_FLOAT64, "ij");
  d->strides[0] = 0;
  TAPP_tensor_product plan = 0;
  FAILS(ricci_gpu_count(NULL), RICCI_ERROR_ARGUMENT, "count");
  CHECK(plan_for(&plan, (Array*[]){a, a, d, d}, TAPP_DEFAULT_PREC) == 8);
  CHECK(strstr(ricci_error_message(), "overlaps itself") != NULL);
  TAPP_destroy_tensor_product(plan);
}

int main(void) {
  start();
  batches();
  output_over_an_input();
  error_codes();
  infos();
  tokens_and_messages();
  shared_state();
  precision();
  for (int i = 0; i < 600; ++i) random_product(i % 2 == 1);
  return finish();
}
