// SVD, QR and the nearest isometry, and that LAPACK is loaded for them alone.

#include "support.h"

static bool has_lapack(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  CHECK(maps != NULL);
  if (maps == NULL) return false;
  char line[1024];
  bool found = false;
  while (fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, "lapack") != NULL || strstr(line, "blas") != NULL) found = true;
  }
  fclose(maps);
  return found;
}

/// Takes a tensor's elements, and destroys it.
static Array* taken(ricci_tensor* tensor, ricci_dtype dtype, const char* term) {
  Array* array = dense(dtype, term);
  OK(ricci_copy(&array->view, &(ricci_view){.tensor = tensor}, NULL));
  ricci_tensor_destroy(tensor);
  return array;
}

/// The conjugate of `left` times `right`, which have one term, summed over all labels but `bond`.
static Array* overlaps(const Array* left, Array* right, char bond) {
  Array twin = *left;
  *strchr(twin.term, bond) = 'z';
  twin.view.flags = RICCI_CONJUGATE;
  extent_of['z'] = extent_of[(unsigned char)bond];
  Array* square = dense(RICCI_COMPLEX128, (const char[]){bond, 'z', '\0'});
  const Number* sums = expected_sum(square, 1, 2, (Array*[]){right, &twin}, 0, NULL);
  for (int64_t i = 0; i < square->span; ++i) store(square, i, sums[i]);
  return square;
}

static bool is_isometry(Array* array, char bond) {
  const Array* square = overlaps(array, array, bond);
  Number* unit = snapshot(square);
  for (int64_t i = 0; i < square->span; ++i) unit[i] = i % (square->extents[0] + 1) == 0;
  return matches(square, unit);
}

static void singular_values(Array* x) {
  extent_of['r'] = extent_of['j'];
  ricci_svd_result svd;
  OK(ricci_svd("i j k -> k i r, r j", &x->view, NULL, NULL, &svd));
  CHECK(svd.rank == extent_of['r'] && svd.full_rank == svd.rank && svd.error == 0);
  Array* factors[] = {taken(svd.u, RICCI_COMPLEX128, "kir"), taken(svd.vh, RICCI_COMPLEX128, "rj"),
                      taken(svd.s, RICCI_FLOAT64, "r")};
  CHECK(is_isometry(factors[0], 'r') && is_isometry(factors[1], 'r'));
  CHECK(matches(x, expected_sum(x, 1, 3, factors, 0, NULL)));

  extent_of['r'] = 2;
  const ricci_svd_options truncation = {.max_rank = 2, .absorb = RICCI_ABSORB_RIGHT};
  OK(ricci_svd("i j k -> k i r, r j", &x->view, &truncation, NULL, &svd));
  CHECK(svd.rank == 2 && svd.discarded_weight > 0);
  factors[0] = taken(svd.u, RICCI_COMPLEX128, "kir");
  factors[1] = taken(svd.vh, RICCI_COMPLEX128, "rj");
  ricci_tensor_destroy(svd.s);
  const Number* rest = expected_sum(x, -1, 2, factors, 1, x);
  double squares = 0;
  FOR_ALL(p, "ijk") squares += pow(cabs(rest[position_of(x, &p)]), 2);
  CHECK(is_isometry(factors[0], 'r') && fabs(sqrt(squares) - svd.error) < 1e-10);

  const ricci_options sized = {.sizes = &(ricci_size){"r", 3}, .size_count = 1};
  OK(ricci_svd("i j k -> k i r, r j", &x->view, NULL, &sized, &svd));
  CHECK(svd.rank == 3);
  ricci_tensor_destroy(svd.u);
  ricci_tensor_destroy(svd.s);
  ricci_tensor_destroy(svd.vh);
  FAILS(ricci_svd("i j -> i r, r j", &blanked(dense(RICCI_FLOAT64, "ij"))->view, NULL, NULL, &svd),
        RICCI_ERROR_REFUSED, "NaN");
  CHECK(svd.u == NULL && svd.s == NULL && svd.vh == NULL);
}

static void orthogonal_factors(Array* x) {
  extent_of['r'] = extent_of['j'];
  for (ricci_side side = RICCI_LEFT; side <= RICCI_RIGHT; ++side) {
    ricci_tensor* left = NULL;
    ricci_tensor* right = NULL;
    OK(ricci_qr("i j k -> k i r, r j", &x->view, side, NULL, &left, &right));
    Array* factors[] = {taken(left, RICCI_COMPLEX128, "kir"), taken(right, RICCI_COMPLEX128, "rj")};
    CHECK(is_isometry(factors[side], 'r') && matches(x, expected_sum(x, 1, 2, factors, 0, NULL)));
  }
  Array* out = blanked(scattered(RICCI_COMPLEX128, "ijk"));
  OK(ricci_orthogonalize("i j k -> i k, j", &out->view, &x->view, NULL));
  CHECK(is_isometry(out, 'j'));
  // The nearest isometry leaves a Hermitian factor, which that of a QR does not.
  CHECK(matches(overlaps(out, x, 'j'), snapshot(overlaps(x, out, 'j'))));
}

int main(void) {
  start();
  Array* x = scattered(RICCI_COMPLEX128, "ijk");
  OK(ricci_copy(&dense(RICCI_COMPLEX128, "ijk")->view, &x->view, NULL));
  CHECK(!has_lapack());
  singular_values(x);
  CHECK(has_lapack());
  orthogonal_factors(x);
  return finish();
}
