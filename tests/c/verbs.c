// Every verb, against plain loops.

#include "support.h"

static void einsum_in_each_dtype(void) {
  const ricci_dtype dtypes[] = {RICCI_INT32,   RICCI_FLOAT16,   RICCI_BFLOAT16,  RICCI_FLOAT32,
                                RICCI_FLOAT64, RICCI_COMPLEX64, RICCI_COMPLEX128};
  for (size_t i = 0; i < sizeof dtypes / sizeof dtypes[0]; ++i) {
    Array* x[] = {scattered(dtypes[i], "aibk"), scattered(dtypes[i], "kjb")};
    x[1]->view.flags = RICCI_CONJUGATE;
    const ricci_view inputs[] = {x[0]->view, x[1]->view};
    Array* out = scattered(dtypes[i], "jai");
    Array* c = scattered(dtypes[i], "jai");
    const double imag = dtypes[i] >= RICCI_COMPLEX64 ? 0.5 : 0;
    ricci_options options = {.alpha = RICCI_COMPLEX(2, imag), .beta = RICCI_REAL(-3)};

    const Number* expected = expected_sum(out, 2 + (imag * I), 2, x, -3, out);
    OK(ricci_einsum("aibk,kjb->jai", &out->view, 2, inputs, &options));
    CHECK(matches(out, expected));

    options.c = &c->view;
    expected = expected_sum(out, 2 + (imag * I), 2, x, -3, c);
    OK(ricci_einsum("aibk,kjb->jai", &out->view, 2, inputs, &options));
    CHECK(matches(out, expected));
  }
}

static void einsum_options(void) {
  Array* x[] = {scattered(RICCI_FLOAT32, "ij"), scattered(RICCI_FLOAT64, "jkk"),
                scattered(RICCI_INT32, "kl"), dense(RICCI_FLOAT64, "")};
  const ricci_view inputs[] = {x[0]->view, x[1]->view, x[2]->view, x[3]->view};
  const ricci_options choices[] = {{.search = RICCI_SEARCH_OPTIMAL, .threads = 1},
                                   {.path = (const int32_t[]){0, 2, 0, 2, 0, 1}},
                                   {.device = RICCI_CPU, .precision = RICCI_PRECISION_FLOAT64}};
  for (int i = 0; i < 3; ++i) {
    Array* out = blanked(scattered(RICCI_FLOAT64, "li"));
    const Number* expected = expected_sum(out, 1, 4, x, 0, NULL);
    OK(ricci_einsum("ij,jkk,kl,->li", &out->view, 4, inputs, &choices[i]));
    CHECK(matches(out, expected));
  }
  const ricci_options bad_path = {.path = (const int32_t[]){0, 7, 0, 1, 0, 1}};
  FAILS(ricci_einsum("ij,jkk,kl,->li", &dense(RICCI_FLOAT64, "li")->view, 4, inputs, &bad_path),
        RICCI_ERROR_REFUSED, "path");
}

static void ways_to_describe_memory(void) {
  Array* x = dense(RICCI_FLOAT64, "ijk");
  Array* out = blanked(dense(RICCI_FLOAT32, "kji"));
  const Number* expected = expected_sum(out, 1, 1, &x, 0, NULL);
  ricci_view columns = out->view;
  columns.extents = x->extents;
  columns.flags = RICCI_COLUMN_MAJOR;
  OK(ricci_copy(&columns, &x->view, NULL));
  CHECK(matches(out, expected));

  // One member of each of three packed records.
  char records[3 * 9];
  const double values[] = {1.5, -2, 7};
  for (int i = 0; i < 3; ++i) memcpy(records + (9 * i) + 1, &values[i], sizeof(double));
  const ricci_view members = {.data = records,
                              .dtype = RICCI_FLOAT64,
                              .rank = 1,
                              .extents = (const int64_t[]){3},
                              .strides = (const int64_t[]){9},
                              .offset = 1,
                              .flags = RICCI_BYTE_STRIDES};
  double sum = 0;
  OK(ricci_einsum("i->", &(ricci_view){.data = &sum, .dtype = RICCI_FLOAT64}, 1, &members, NULL));
  CHECK(sum == 6.5);

  const ricci_view nothing = {.dtype = RICCI_FLOAT64, .rank = 1, .extents = (const int64_t[]){0}};
  OK(ricci_einsum("i->", &(ricci_view){.data = &sum, .dtype = RICCI_FLOAT64}, 1, &nothing, NULL));
  CHECK(sum == 0);

  // The output is an input too.
  Array* square = dense(RICCI_FLOAT64, "ag");
  Array transposed = *square;
  memcpy(transposed.term, "ga", 3);
  expected = expected_sum(&transposed, 1, 1, &square, 0, NULL);
  OK(ricci_einsum("ag->ga", &square->view, 1, &square->view, NULL));
  CHECK(matches(square, expected));
}

static void contractions(void) {
  Array* x[] = {scattered(RICCI_COMPLEX128, "ki"), scattered(RICCI_COMPLEX128, "kj")};
  const ricci_view inputs[] = {x[0]->view, x[1]->view};
  Array* out = blanked(scattered(RICCI_COMPLEX128, "ij"));
  const Number* expected = expected_sum(out, 1, 2, x, 0, NULL);
  OK(ricci_contract("sum row, sum col -> row col", &out->view, 2, inputs, NULL));
  CHECK(matches(out, expected));

  x[0]->view.flags = RICCI_CONJUGATE;
  expected = expected_sum(out, 1, 2, x, 1, out);
  OK(ricci_contract("D(i,j)+=L+(k,i)*R(k,j)", &out->view, 2, inputs, NULL));
  CHECK(matches(out, expected));
}

/// The same memory as an array of dense labels, with other extents.
static ricci_view reshaped(const Array* array, int rank, const int64_t* extents) {
  return (ricci_view){
      .data = array->block, .dtype = array->view.dtype, .rank = rank, .extents = extents};
}

static void einops_verbs(void) {
  Array* x = dense(RICCI_FLOAT64, "ijk");
  const int64_t grouped_extents[] = {extent_of['i'] * extent_of['j'], extent_of['k']};
  const ricci_view grouped = reshaped(x, 2, grouped_extents);
  const ricci_size sizes[] = {{"j", extent_of['j']}, {"copy", extent_of['a']}};
  const ricci_options one_size = {.sizes = sizes, .size_count = 1};
  const ricci_options two_sizes = {.sizes = sizes, .size_count = 2};

  Array* out = blanked(scattered(RICCI_FLOAT64, "jki"));
  Number* expected = expected_sum(out, 1, 1, &x, 0, NULL);
  OK(ricci_rearrange("(i j) k -> j k i", &out->view, &grouped, &one_size));
  CHECK(matches(out, expected));

  out = blanked(scattered(RICCI_FLOAT64, "jaki"));
  expected = expected_sum(out, 1, 1, &x, 0, NULL);
  OK(ricci_repeat("(i j) k -> j copy k i", &out->view, &grouped, &two_sizes));
  CHECK(matches(out, expected));

  out = blanked(scattered(RICCI_FLOAT64, "ai"));
  expected = expected_sum(out, 1.0 / (double)extent_of['k'], 1, &x, 0, NULL);
  OK(ricci_einops("(i sum(j)) mean(k) -> copy i", &out->view, &grouped, &two_sizes));
  CHECK(matches(out, expected));

  out = blanked(scattered(RICCI_FLOAT64, "ki"));
  expected = snapshot(out);
  FOR_ALL(p, "ijk") {
    Number* largest = &expected[position_of(out, &p)];
    *largest = fmax(creal(*largest), creal(element(x, &p)));
  }
  OK(ricci_reduce("(i j) k -> k i", &out->view, &grouped, RICCI_MAX, &one_size));
  CHECK(matches(out, expected));

  int64_t extent = 0;
  OK(ricci_parse_shape("_ width _", &x->view, "width", &extent));
  CHECK(extent == extent_of['j']);
  FAILS(ricci_parse_shape("_ width _", &x->view, "height", &extent), RICCI_ERROR_REFUSED, "height");
}

static void mapping(void) {
  Array* x[] = {scattered(RICCI_FLOAT64, "ij"), scattered(RICCI_FLOAT64, "j")};
  Array* out = blanked(scattered(RICCI_FLOAT64, "ji"));
  Number* expected = snapshot(out);
  FOR_ALL(p, "ij") {
    expected[position_of(out, &p)] =
        fmin(2 * exp(creal(element(x[0], &p))), creal(element(x[1], &p)));
  }
  const ricci_transform transforms[] = {{"exp", RICCI_REAL(2)}, {NULL, NULL}};
  OK(ricci_map("i j, j -> j i", &out->view, 2, (ricci_view[]){x[0]->view, x[1]->view}, transforms,
               RICCI_JOIN_MIN, NULL));
  CHECK(matches(out, expected));
}

static void joining_and_cutting(void) {
  extent_of['s'] = (extent_of['j'] * extent_of['k']) + extent_of['l'];
  Array* x[] = {scattered(RICCI_FLOAT64, "ijk"), scattered(RICCI_FLOAT64, "il")};
  Array* packed = blanked(dense(RICCI_FLOAT64, "is"));
  Number* expected = snapshot(packed);
  FOR_ALL(p, "ijkl") {
    const int64_t row = p.at['i'] * extent_of['s'];
    expected[row + (p.at['j'] * extent_of['k']) + p.at['k']] = element(x[0], &p);
    expected[row + extent_of['s'] - extent_of['l'] + p.at['l']] = element(x[1], &p);
  }
  OK(ricci_pack("i *", &packed->view, 2, (ricci_view[]){x[0]->view, x[1]->view}, NULL));
  CHECK(matches(packed, expected));

  Array* parts[] = {blanked(dense(RICCI_FLOAT64, "ijk")), blanked(dense(RICCI_FLOAT64, "il"))};
  const Number* first = expected_sum(parts[0], 1, 1, &x[0], 0, NULL);
  const Number* second = expected_sum(parts[1], 1, 1, &x[1], 0, NULL);
  OK(ricci_unpack("i *", 2, (ricci_view[]){parts[0]->view, parts[1]->view}, &packed->view, NULL));
  CHECK(matches(parts[0], first) && matches(parts[1], second));

  const int64_t flat[] = {extent_of['i'], extent_of['j'] * extent_of['k']};
  blanked(packed);
  OK(ricci_concatenate(&packed->view, 2, (ricci_view[]){reshaped(parts[0], 2, flat), x[1]->view},
                       -1, NULL));
  CHECK(matches(packed, expected));

  // The first part is written over what the second is read from.
  const ricci_view in_place[] = {reshaped(packed, 3, parts[0]->extents), blanked(parts[1])->view};
  OK(ricci_unpack("i *", 2, in_place, &packed->view, NULL));
  CHECK(matches(parts[1], second));

  // A bad second output leaves the first untouched.
  const Number* blank = snapshot(blanked(parts[0]));
  const ricci_view bad[] = {parts[0]->view, dense(RICCI_FLOAT64, "jl")->view};
  FAILS(ricci_unpack("i *", 2, bad, &packed->view, NULL), RICCI_ERROR_REFUSED, "outs[1] has shape");
  CHECK(matches(parts[0], blank));
  FAILS(ricci_unpack("i j", 2, bad, &packed->view, NULL), RICCI_ERROR_REFUSED, "has no '*'");
}

static void stacking(void) {
  extent_of['t'] = 2;
  Array* x[] = {scattered(RICCI_FLOAT32, "ij"), scattered(RICCI_FLOAT32, "ij")};
  const ricci_view inputs[] = {x[0]->view, x[1]->view};
  const ricci_formula formulas[] = {
      {.verb = RICCI_STACK, .axis = 1},
      {.verb = RICCI_REARRANGE, .pattern = "t i j -> i t j", .stacked = 1}};
  for (int i = 0; i < 3; ++i) {
    Array* out = blanked(scattered(RICCI_FLOAT32, "itj"));
    Number* expected = snapshot(out);
    FOR_ALL(p, "itj") expected[position_of(out, &p)] = element(x[p.at['t']], &p);
    if (i == 2) {
      OK(ricci_stack(&out->view, 2, inputs, 1, NULL));
      CHECK(matches(out, expected));
      continue;
    }
    ricci_tensor* result = NULL;
    OK(ricci_evaluate(&formulas[i], 2, inputs, NULL, &result));
    CHECK(tensor_matches(result, out, expected));
    ricci_tensor_destroy(result);
  }
}

static void padding(void) {
  const ricci_margin margins[] = {{2, 1}, {0, 3}};
  extent_of['p'] = extent_of['i'] + 3;
  extent_of['q'] = extent_of['j'] + 3;
  Array* x = scattered(RICCI_FLOAT64, "ij");
  for (int wraps = 0; wraps < 2; ++wraps) {
    Array* out = blanked(scattered(RICCI_FLOAT64, "pq"));
    Number* expected = snapshot(out);
    FOR_ALL(p, "pq") {
      p.at['i'] = (p.at['p'] - 2 + extent_of['i']) % extent_of['i'];
      p.at['j'] = p.at['q'] % extent_of['j'];
      const bool inside = p.at['i'] == p.at['p'] - 2 && p.at['j'] == p.at['q'];
      expected[position_of(out, &p)] = inside || wraps ? element(x, &p) : 9;
    }
    OK(ricci_pad(&out->view, &x->view, margins, wraps ? RICCI_PAD_WRAP : RICCI_PAD_CONSTANT,
                 wraps ? NULL : RICCI_REAL(9), NULL));
    CHECK(matches(out, expected));
  }
}

static void new_results(void) {
  Array* x[] = {scattered(RICCI_FLOAT32, "ij"), scattered(RICCI_COMPLEX64, "jk")};
  ricci_view inputs[] = {x[0]->view, x[1]->view};
  const ricci_formula product = {.pattern = "ij,jk->ki"};
  Array* out = blanked(dense(RICCI_COMPLEX64, "ki"));
  const Number* expected = expected_sum(out, 1, 2, x, 0, NULL);
  ricci_tensor* result = NULL;
  OK(ricci_evaluate(&product, 2, inputs, NULL, &result));
  CHECK(tensor_matches(result, out, expected));
  ricci_tensor_destroy(result);

  FAILS(ricci_evaluate(&product, 2, inputs, &(ricci_options){.beta = RICCI_REAL(1)}, &result),
        RICCI_ERROR_REFUSED, "beta");
  CHECK(result == NULL);

  OK(ricci_run(&product, &blanked(out)->view, 2, inputs, NULL));
  CHECK(matches(out, expected));

  inputs[0].data = inputs[1].data = NULL;
  ricci_shape shape;
  OK(ricci_result_shape(&product, 2, inputs, NULL, &shape));
  CHECK(shape.dtype == RICCI_COMPLEX64 && shape.rank == 2);
  CHECK(shape.extents[0] == extent_of['k'] && shape.extents[1] == extent_of['i']);
}

int main(void) {
  start();
  einsum_in_each_dtype();
  einsum_options();
  ways_to_describe_memory();
  contractions();
  einops_verbs();
  mapping();
  joining_and_cutting();
  stacking();
  padding();
  new_results();
  return finish();
}
