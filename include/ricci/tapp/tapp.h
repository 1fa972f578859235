// TAPP 0.5.0, the standard interface for tensor contraction, served by Ricci. Link `ricci::tapp`,
// or ask pkg-config for `ricci-tapp`, and include <tapp.h>. See docs/c.md.

#ifndef RICCI_TAPP_H
#define RICCI_TAPP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// 0 is success. 1 to 14 mean what they do in TAPP's reference implementation.
typedef int TAPP_error;

/// Whether the error is 0.
bool TAPP_check_success(TAPP_error error);
/// Writes at most `maxlen - 1` characters and a terminator, and returns how many. With a `maxlen`
/// of 0 it returns the whole length.
size_t TAPP_explain_error(TAPP_error error, size_t maxlen, char* message);

/// The type of an element. The tensors of one product may differ in it.
typedef int TAPP_datatype;
enum {
  TAPP_F32 = 0,
  TAPP_F64 = 1,
  TAPP_C32 = 2,  ///< Two float32.
  TAPP_C64 = 3,
  TAPP_F16 = 4,
  TAPP_BF16 = 5,
  TAPP_FLOAT = TAPP_F32,
  TAPP_DOUBLE = TAPP_F64,
  TAPP_SCOMPLEX = TAPP_C32,
  TAPP_DCOMPLEX = TAPP_C64
};

/// The least precision of products and sums.
typedef int TAPP_prectype;
enum {
  TAPP_DEFAULT_PREC = -1,
  TAPP_F32F32_ACCUM_F32 = 0,
  TAPP_F64F64_ACCUM_F64 = 1,
  TAPP_F16F16_ACCUM_F16 = 4,
  TAPP_F16F16_ACCUM_F32 = 5,
  TAPP_BF16BF16_ACCUM_F32 = 6
};

/// What is done to each element of a tensor.
typedef int TAPP_element_op;
enum { TAPP_IDENTITY = 0, TAPP_CONJUGATE = 1 };

/// It carries no state here, since a product is finished when its call returns. No function looks
/// at one, so it may be uninitialised.
typedef intptr_t TAPP_handle;
/// As `TAPP_handle`.
typedef intptr_t TAPP_executor;
/// As `TAPP_handle`.
typedef intptr_t TAPP_status;

/// It fails only for NULL.
TAPP_error TAPP_create_handle(TAPP_handle* handle);
/// It does nothing.
TAPP_error TAPP_destroy_handle(TAPP_handle handle);
/// It fails only for NULL.
TAPP_error TAPP_create_executor(TAPP_executor* exec);
/// It does nothing.
TAPP_error TAPP_destroy_executor(TAPP_executor exec);
/// It does nothing.
TAPP_error TAPP_destroy_status(TAPP_status status);

/// An object whose attributes are asked for.
typedef intptr_t TAPP_attr;
/// This version of the standard defines no key, and neither does Ricci, so each is an error.
typedef int TAPP_key;

/// It refuses every key.
TAPP_error TAPP_attr_set(TAPP_attr attr, TAPP_key key, void* value);
/// It refuses every key, and sets `*value` to NULL.
TAPP_error TAPP_attr_get(TAPP_attr attr, TAPP_key key, void** value);
/// It refuses every key.
TAPP_error TAPP_attr_clear(TAPP_attr attr, TAPP_key key);

/// A datatype, extents and strides. Strides count elements, and may have any sign.
typedef intptr_t TAPP_tensor_info;

/// It copies `nmode` extents and as many strides. After a failure `*info` is 0.
TAPP_error TAPP_create_tensor_info(TAPP_tensor_info* info, TAPP_datatype type, int nmode,
                                   const int64_t* extents, const int64_t* strides);
/// Frees it. The products that were made from it stay valid.
TAPP_error TAPP_destroy_tensor_info(TAPP_tensor_info info);
/// The rank, or -1 for an info that could not be made.
int TAPP_get_nmodes(TAPP_tensor_info info);
/// Added modes have an extent of 1 and a stride of 0.
TAPP_error TAPP_set_nmodes(TAPP_tensor_info info, int nmodes);
/// Writes one for each mode.
void TAPP_get_extents(TAPP_tensor_info info, int64_t* extents);
/// Copies one for each mode. If one is negative, the info stays as it was.
TAPP_error TAPP_set_extents(TAPP_tensor_info info, const int64_t* extents);
/// Writes one for each mode.
void TAPP_get_strides(TAPP_tensor_info info, int64_t* strides);
/// Copies one for each mode.
TAPP_error TAPP_set_strides(TAPP_tensor_info info, const int64_t* strides);

/// A plan for `D = op_d(alpha * op_a(A) * op_b(B) + beta * op_c(C))`. Many threads may execute it.
typedef intptr_t TAPP_tensor_product;

/// Stands for a C that is not read, because beta is 0. To update D, pass it as C too.
#define TAPP_IN_PLACE NULL

/// It copies the infos and the labels. After a failure there is a plan all the same, whose
/// executions return the same error.
TAPP_error TAPP_create_tensor_product(TAPP_tensor_product* plan, TAPP_handle handle,
                                      TAPP_element_op op_a, TAPP_tensor_info a,
                                      const int64_t* idx_a, TAPP_element_op op_b,
                                      TAPP_tensor_info b, const int64_t* idx_b,
                                      TAPP_element_op op_c, TAPP_tensor_info c,
                                      const int64_t* idx_c, TAPP_element_op op_d,
                                      TAPP_tensor_info d, const int64_t* idx_d, TAPP_prectype prec);
/// Frees a plan, even one that has failed.
TAPP_error TAPP_destroy_tensor_product(TAPP_tensor_product plan);

/// Alpha and beta have the datatype of D, which may overlap the other tensors.
TAPP_error TAPP_execute_product(TAPP_tensor_product plan, TAPP_executor exec, TAPP_status* status,
                                const void* alpha, const void* a, const void* b, const void* beta,
                                const void* c, void* d);
/// One product after the other. It checks every pointer before it writes.
TAPP_error TAPP_execute_batched_product(TAPP_tensor_product plan, TAPP_executor exec,
                                        TAPP_status* status, int num_batches, const void* alpha,
                                        const void** a, const void** b, const void* beta,
                                        const void** c, void** d);

#ifdef __cplusplus
}
#endif

#endif
