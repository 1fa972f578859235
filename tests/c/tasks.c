// Tensors and tasks, on the host.

#include "support.h"

static void views_of_a_tensor(void) {
  Array* x = dense(RICCI_FLOAT64, "ij");
  ricci_tensor* tensor = NULL;
  OK(ricci_tensor_create(RICCI_FLOAT64, 1, (const int64_t[]){100}, RICCI_CPU, &tensor));
  ricci_shape shape;
  OK(ricci_tensor_get_shape(tensor, &shape));
  CHECK(shape.dtype == RICCI_FLOAT64 && shape.rank == 1 && shape.extents[0] == 100);

  const ricci_view part = {.tensor = tensor,
                           .dtype = RICCI_FLOAT64,
                           .rank = 2,
                           .extents = x->extents,
                           .strides = (const int64_t[]){-1, 10},
                           .offset = 17};
  OK(ricci_copy(&part, &x->view, NULL));
  double expected[100] = {0};
  FOR_ALL(p, "ij") expected[17 - p.at['i'] + (10 * p.at['j'])] = creal(element(x, &p));

  void* data = NULL;
  ricci_access* access = NULL;
  OK(ricci_tensor_access(tensor, RICCI_READ, &data, &access));
  ricci_tensor_destroy(tensor);
  for (int i = 0; i < 100; ++i) CHECK(((const double*)data)[i] == expected[i]);
  ricci_access_end(access);
}

static void tasks_keep_their_order(void) {
  OK(ricci_reset_statistics());
  Array* x[] = {dense(RICCI_FLOAT64, "ij"), scattered(RICCI_FLOAT64, "jk")};
  ricci_tensor* left = NULL;
  OK(ricci_tensor_wrap(x[0]->block, RICCI_FLOAT64, 2, x[0]->extents, RICCI_CPU, &left));
  Array* out = blanked(dense(RICCI_FLOAT64, "ik"));
  const Number* expected = expected_sum(out, 3, 2, x, 0, NULL);

  // The access holds the first task back, and with it the rest.
  void* data = NULL;
  ricci_access* access = NULL;
  OK(ricci_tensor_access(left, RICCI_WRITE, &data, &access));
  CHECK(data == x[0]->block);
  const ricci_formula formula = {.pattern = "ij,jk->ik"};
  const ricci_view inputs[] = {{.tensor = left}, x[1]->view};
  ricci_task* tasks[3] = {NULL, NULL, NULL};
  ricci_tensor* product = NULL;
  OK(ricci_evaluate(&formula, 2, inputs, &(ricci_options){.task = &tasks[0]}, &product));
  const ricci_view whole = {.tensor = product};
  ricci_plan* plan = NULL;
  OK(ricci_plan_create(&formula, &whole, 2, inputs, NULL, &plan));
  FAILS(ricci_plan_execute(plan, data, 2, (const void*[]){data, data}, NULL), RICCI_ERROR_ARGUMENT,
        "handles");
  OK(ricci_plan_run(
      plan, &whole, 2, inputs,
      &(ricci_run_options){.alpha = RICCI_REAL(2), .beta = RICCI_REAL(1), .task = &tasks[1]}));
  char pattern[] = "i *";
  OK(ricci_pack(pattern, &out->view, 1, &whole, &(ricci_options){.task = &tasks[2]}));
  memset(pattern, 0, sizeof pattern);
  ricci_plan_destroy(plan);
  ricci_tensor_destroy(product);
  ricci_tensor_destroy(left);

  ricci_task_info info;
  OK(ricci_task_get_info(tasks[2], &info));
  CHECK(info.stage == RICCI_TASK_SCHEDULED && info.total == 0);
  ricci_access_end(access);
  OK(ricci_task_wait(tasks[2]));
  CHECK(matches(out, expected));

  int over = 0;
  OK(ricci_task_wait_for(tasks[0], 0, &over));
  OK(ricci_task_get_info(tasks[0], &info));
  CHECK(over == 1 && info.stage == RICCI_TASK_COMPLETED && info.device == RICCI_CPU);
  CHECK(info.progress == 1 && info.total > 0 && info.matmul <= info.compute);
  OK(ricci_wait_all());
  ricci_statistics statistics;
  OK(ricci_get_statistics(RICCI_CPU, &statistics));
  CHECK(statistics.tasks_submitted == 3 && statistics.tasks_completed == 3);
  CHECK(statistics.flops == (double)(4 * extent_of['i'] * extent_of['j'] * extent_of['k']));
  for (int i = 0; i < 3; ++i) ricci_task_destroy(tasks[i]);
}

static void tasks_that_fail(void) {
  Array* x = dense(RICCI_FLOAT64, "ij");
  ricci_task* task = (ricci_task*)x;
  const ricci_options later = {.task = &task};
  FAILS(ricci_einsum("ij->ji", &x->view, 1, &x->view, &later), RICCI_ERROR_REFUSED, "shape");
  CHECK(task == NULL);
  FAILS(ricci_stack(&x->view, 1, &x->view, 0, &later), RICCI_ERROR_REFUSED, "shape");

  ricci_tensor* result = NULL;
  OK(ricci_evaluate(&(ricci_formula){.pattern = "ij,ij->"}, 2,
                    (ricci_view[]){vast_matrix(), vast_matrix()}, &later, &result));
  int over = 1;
  OK(ricci_task_wait_for(task, 0.01, &over));
  CHECK(over == 0);
  OK(ricci_task_cancel(task));
  FAILS(ricci_task_wait(task), RICCI_ERROR_INTERRUPTED, "interrupted");
  FAILS(ricci_task_wait_for(task, 1, &over), RICCI_ERROR_INTERRUPTED, "interrupted");
  CHECK(over == 1);
  FAILS(ricci_tensor_wait(result), RICCI_ERROR_INTERRUPTED, "interrupted");
  OK(ricci_tensor_discard_all(result));
  OK(ricci_tensor_wait(result));
  ricci_task_destroy(task);
  ricci_tensor_destroy(result);
}

static void the_host(void) {
  ricci_device_info info;
  OK(ricci_get_device_info(RICCI_CPU, &info));
  CHECK(info.model[0] != '\0' && info.total_bytes > 0);
  OK(ricci_synchronize(RICCI_CPU, NULL));
  OK(ricci_release_memory(RICCI_CPU));
  const int usual = ricci_num_threads();
  OK(ricci_set_num_threads(usual + 1));
  CHECK(ricci_num_threads() == usual + 1);
  FAILS(ricci_set_num_threads(-1), RICCI_ERROR_ARGUMENT, "count");
  OK(ricci_set_num_threads(0));
  CHECK(ricci_num_threads() == usual);
}

int main(void) {
  start();
  views_of_a_tensor();
  tasks_keep_their_order();
  tasks_that_fail();
  the_host();
  return finish();
}
