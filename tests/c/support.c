#include "support.h"

int64_t extent_of[label_count];

static int checks = 0;
static int failures = 0;
static void* blocks[1 << 16];
static size_t block_count = 0;

void check_that(bool holds, const char* text, const char* file, int line) {
  ++checks;
  if (holds) return;
  ++failures;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
}

void check_status(ricci_status given, ricci_status expected, const char* words, const char* file,
                  int line) {
  const bool holds = given == expected && strstr(ricci_error_message(), words) != NULL;
  check_that(holds, ricci_status_name(expected), file, line);
  if (!holds)
    fprintf(stderr, "  it gave %s: %s\n", ricci_status_name(given), ricci_error_message());
}

void start(void) {
  for (int label = 0; label < label_count; ++label) extent_of[label] = 2 + (label % 6);
}

int finish(void) {
  while (block_count > 0) free(blocks[--block_count]);
  printf("%d of %d checks failed\n", failures, checks);
  return failures == 0 && checks > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int random_below(int bound) {
  static uint64_t state = 1;
  state = (state * 6364136223846793005U) + 1442695040888963407U;
  return (int)((state >> 33U) % (uint64_t)bound);
}

static void* allocate(int64_t count, size_t size) {
  void* block = calloc(count > 0 ? (size_t)count : 1, size);
  if (block == NULL || block_count == sizeof blocks / sizeof blocks[0]) abort();
  return blocks[block_count++] = block;
}

static double from_half(unsigned bits) {
  const int exponent = (int)(bits >> 10U) % 32;
  const double fraction = bits % 1024;
  if (exponent == 31) return NAN;
  const double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
  return bits >= 0x8000 ? -size : size;
}

/// Exact for the random values.
static uint16_t to_half(double value) {
  if (isnan(value)) return 0x7e00;
  if (value == 0) return 0;
  int exponent = 0;
  const double fraction = frexp(fabs(value), &exponent);
  return (uint16_t)((value < 0 ? 0x8000 : 0) + ((exponent + 13) * 1024) + (int)(fraction * 2048));
}

typedef union Single {
  float value;
  uint32_t bits;
} Single;

Number load(const Array* array, int64_t position) {
  const void* block = array->block;
  switch (array->view.dtype) {
    case RICCI_INT32: return ((const int32_t*)block)[position];
    case RICCI_FLOAT16: return from_half(((const uint16_t*)block)[position]);
    case RICCI_BFLOAT16:
      return (Single){.bits = (uint32_t)((const uint16_t*)block)[position] << 16U}.value;
    case RICCI_FLOAT32: return ((const float*)block)[position];
    case RICCI_FLOAT64: return ((const double*)block)[position];
    case RICCI_COMPLEX64: return ((const float complex*)block)[position];
    default: return ((const Number*)block)[position];
  }
}

void store(Array* array, int64_t position, Number value) {
  void* block = array->block;
  const double real = creal(value);
  switch (array->view.dtype) {
    case RICCI_INT32: ((int32_t*)block)[position] = (int32_t)real; break;
    case RICCI_FLOAT16: ((uint16_t*)block)[position] = to_half(real); break;
    case RICCI_BFLOAT16:
      ((uint16_t*)block)[position] = (uint16_t)((Single){.value = (float)real}.bits >> 16U);
      break;
    case RICCI_FLOAT32: ((float*)block)[position] = (float)real; break;
    case RICCI_FLOAT64: ((double*)block)[position] = real; break;
    case RICCI_COMPLEX64: ((float complex*)block)[position] = (float complex)value; break;
    default: ((Number*)block)[position] = value;
  }
}

static Array* arranged(ricci_dtype dtype, const char* term, bool scatter) {
  Array* array = allocate(1, sizeof *array);
  const int rank = snprintf(array->term, sizeof array->term, "%s", term);
  int order[max_axes] = {0};
  for (int i = 0; i < rank; ++i) {
    const int place = scatter ? random_below(i + 1) : i;
    order[i] = order[place];
    order[place] = rank - 1 - i;
  }
  int64_t offset = 0;
  array->span = 1;
  for (int i = 0; i < rank; ++i) {
    const int axis = order[i];
    const int64_t extent = array->extents[axis] = extent_of[(unsigned char)term[axis]];
    const int64_t stride = array->span + (scatter ? random_below(2) : 0);
    const bool backwards = scatter && extent > 0 && random_below(3) == 0;
    array->strides[axis] = backwards ? -stride : stride;
    if (backwards) offset += stride * (extent - 1);
    array->span = stride * extent;
  }
  array->block = allocate(array->span, ricci_dtype_size(dtype));
  array->view = (ricci_view){.data = array->block,
                             .dtype = dtype,
                             .rank = rank,
                             .extents = array->extents,
                             .strides = scatter ? array->strides : NULL,
                             .offset = array->span > 0 ? offset : 0};
  const double unit = dtype == RICCI_INT32 ? 1 : 1.0 / 64;
  for (int64_t i = 0; i < array->span; ++i) {
    const double real = unit * (random_below(255) - 127);
    store(array, i, real + (unit * (random_below(255) - 127) * I));
  }
  return array;
}

Array* dense(ricci_dtype dtype, const char* term) { return arranged(dtype, term, false); }

Array* scattered(ricci_dtype dtype, const char* term) { return arranged(dtype, term, true); }

Array* blanked(Array* array) {
  for (int64_t i = 0; i < array->span; ++i) store(array, i, NAN);
  return array;
}

Number* snapshot(const Array* array) {
  Number* values = allocate(array->span, sizeof *values);
  for (int64_t i = 0; i < array->span; ++i) values[i] = load(array, i);
  return values;
}

void* first_of(const Array* array) {
  return (char*)array->block + (array->view.offset * (int64_t)ricci_dtype_size(array->view.dtype));
}

bool advance(Point* point, const char* labels) {
  for (const char* label = labels; *label != '\0'; ++label) {
    const int which = (unsigned char)*label;
    if (strchr(labels, which) != label) continue;
    if (++point->at[which] < extent_of[which]) return true;
    point->at[which] = 0;
  }
  return false;
}

int64_t position_of(const Array* array, const Point* point) {
  int64_t position = array->view.offset;
  for (int axis = 0; axis < array->view.rank; ++axis) {
    position += point->at[(unsigned char)array->term[axis]] * array->strides[axis];
  }
  return position;
}

Number element(const Array* array, const Point* point) {
  const Number value = load(array, position_of(array, point));
  return (array->view.flags & RICCI_CONJUGATE) != 0 ? conj(value) : value;
}

bool has_points(const char* labels) {
  for (; *labels != '\0'; ++labels) {
    if (extent_of[(unsigned char)*labels] == 0) return false;
  }
  return true;
}

Number* expected_sum(const Array* out, Number alpha, int count, Array* const* inputs, Number beta,
                     const Array* c) {
  Number* expected = snapshot(out);
  if (!has_points(out->term)) return expected;
  FOR_ALL(p, out->term) expected[position_of(out, &p)] = beta == 0 ? 0 : beta * element(c, &p);

  char labels[label_count];
  size_t length = (size_t)snprintf(labels, sizeof labels, "%s", out->term);
  for (int i = 0; i < count; ++i) {
    length += (size_t)snprintf(labels + length, sizeof labels - length, "%s", inputs[i]->term);
  }
  if (!has_points(labels)) return expected;
  FOR_ALL(p, labels) {
    Number term = alpha;
    for (int i = 0; i < count; ++i) term *= element(inputs[i], &p);
    expected[position_of(out, &p)] += term;
  }
  return expected;
}

bool matches_in(const Array* array, const Number* expected, ricci_dtype precision) {
  double tolerance = 1e-12;
  if (precision == RICCI_FLOAT32 || precision == RICCI_COMPLEX64) tolerance = 1e-5;
  if (precision == RICCI_FLOAT16 || precision == RICCI_BFLOAT16) tolerance = 1e-2;
  double largest = 1;
  for (int64_t i = 0; i < array->span; ++i) largest = fmax(largest, cabs(expected[i]));
  for (int64_t i = 0; i < array->span; ++i) {
    const Number wanted = array->view.dtype >= RICCI_COMPLEX64 ? expected[i] : creal(expected[i]);
    const Number found = load(array, i);
    if (isnan(creal(wanted)) ? isnan(creal(found)) : cabs(found - wanted) <= tolerance * largest) {
      continue;
    }
    fprintf(stderr, "'%s' holds %g%+gi at %d, not %g%+gi\n", array->term, creal(found),
            cimag(found), (int)i, creal(wanted), cimag(wanted));
    return false;
  }
  return true;
}

bool matches(const Array* array, const Number* expected) {
  return matches_in(array, expected, array->view.dtype);
}

bool tensor_matches(const ricci_tensor* tensor, Array* array, const Number* expected) {
  OK(ricci_copy(&array->view, &(ricci_view){.tensor = tensor}, NULL));
  return matches(array, expected);
}

ricci_view vast_matrix(void) {
  static const double one = 1;
  static const int64_t extents[] = {1 << 22, 1 << 22};
  static const int64_t strides[] = {0, 0};
  return (ricci_view){
      .data = &one, .dtype = RICCI_FLOAT64, .rank = 2, .extents = extents, .strides = strides};
}

ricci_tensor* tensor_like(const Array* array, ricci_device device) {
  const ricci_view* view = &array->view;
  ricci_tensor* tensor = NULL;
  OK(ricci_tensor_create_uninitialized(view->dtype, view->rank, view->extents, device, &tensor));
  OK(ricci_copy(&(ricci_view){.tensor = tensor}, view, NULL));
  return tensor;
}
