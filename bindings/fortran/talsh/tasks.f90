!> The part of talsh that follows an operation.
module ricci_talsh_tasks
  use tensor_algebra
  implicit none
  private

  public :: talsh_task_destruct, talsh_task_status, talsh_task_complete, talsh_task_wait
  public :: talsh_tasks_wait, talsh_task_time, talsh_task_dev_id, talsh_task_print_info

  type, bind(c), public :: talsh_task_t
    type(c_ptr), private :: task = c_null_ptr
  end type

  interface
    !> Waits for it, and leaves it empty.
    integer(c_int) function talsh_task_destruct(talsh_task) bind(c, &
        name="ricci_talsh_task_destruct")
      import
      type(talsh_task_t), intent(inout) :: talsh_task
    end function

    !> One of the TALSH_TASK_ constants. It never waits.
    integer(c_int) function talsh_task_status(talsh_task) bind(c, name="ricci_talsh_task_status")
      import
      type(talsh_task_t), intent(in) :: talsh_task
    end function

    !> YEP if it has completed or failed. It never waits.
    integer(c_int) function talsh_task_complete(talsh_task, stats, ierr) bind(c, &
        name="ricci_talsh_task_complete")
      import
      type(talsh_task_t), intent(in) :: talsh_task
      integer(c_int), intent(out) :: stats, ierr
    end function

    !> A task that has failed shows in stats, and not in the result.
    integer(c_int) function talsh_task_wait(talsh_task, stats) bind(c, name="ricci_talsh_task_wait")
      import
      type(talsh_task_t), intent(in) :: talsh_task
      integer(c_int), intent(out) :: stats
    end function

    !> The same for each of several tasks.
    integer(c_int) function talsh_tasks_wait(ntasks, talsh_tasks, stats) bind(c, &
        name="ricci_talsh_tasks_wait")
      import
      integer(c_int), value :: ntasks
      type(talsh_task_t), intent(in) :: talsh_tasks(ntasks)
      integer(c_int), intent(out) :: stats(ntasks)
    end function

    !> In seconds.
    integer(c_int) function talsh_task_time(talsh_task, total, comput, input, output, mmul) &
        bind(c, name="ricci_talsh_task_time")
      import
      type(talsh_task_t), intent(in) :: talsh_task
      real(c_double), intent(out) :: total
      real(c_double), intent(out), optional :: comput, input, output, mmul
    end function

    !> A flat id, unless dev_kind is passed.
    integer(c_int) function talsh_task_dev_id(talsh_task, dev_kind) bind(c, &
        name="ricci_talsh_task_dev_id")
      import
      type(talsh_task_t), intent(in) :: talsh_task
      integer(c_int), intent(out), optional :: dev_kind
    end function

    !> Prints its device, its status and its times.
    subroutine talsh_task_print_info(talsh_task) bind(c, name="ricci_talsh_task_print_info")
      import
      type(talsh_task_t), intent(in) :: talsh_task
    end subroutine
  end interface
end module
