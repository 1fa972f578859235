!> The part of talsh that starts a session, and names and describes its devices.
module ricci_talsh_devices
  use tensor_algebra
  implicit none
  private

  public :: talsh_init, cuda_get_device_count, talsh_shutdown, talsh_device_count, talsh_flat_dev_id
  public :: talsh_kind_dev_id, talsh_device_state, talsh_device_busy_least, talsh_device_memory_size
  public :: talsh_device_tensor_size, talsh_device_buffer_free_size, talsh_enforce_execution_device
  public :: talsh_stats

  interface
    integer(c_int) function start(host_buf_size, host_arg_max, gpus, count) bind(c, &
        name="ricci_talsh_init")
      import
      integer(c_size_t), intent(inout), optional :: host_buf_size
      integer(c_int), intent(out), optional :: host_arg_max
      integer(c_int), intent(in) :: gpus(*)
      integer(c_int), value :: count
    end function

    !> Waits for all tasks, and gives back the memory that is kept for reuse.
    integer(c_int) function talsh_shutdown() bind(c, name="ricci_talsh_shutdown")
      import
    end function

    !> The devices of a kind that the machine has. It needs no session.
    integer(c_int) function talsh_device_count(dev_kind, dev_count) bind(c, &
        name="ricci_talsh_device_count")
      import
      integer(c_int), value :: dev_kind
      integer(c_int), intent(out) :: dev_count
    end function

    !> 0 for the host, 1 for the first GPU, and DEV_MAX for no device.
    integer(c_int) function talsh_flat_dev_id(dev_kind, dev_num) bind(c, &
        name="ricci_talsh_flat_dev_id")
      import
      integer(c_int), value :: dev_kind, dev_num
    end function

    !> The device's number within its kind, or DEV_NULL.
    integer(c_int) function talsh_kind_dev_id(dev_id, dev_kind) bind(c, &
        name="ricci_talsh_kind_dev_id")
      import
      integer(c_int), value :: dev_id
      integer(c_int), intent(out) :: dev_kind
    end function

    !> DEV_ON_BLAS for a device of the session, and else DEV_OFF.
    integer(c_int) function talsh_device_state(dev_num, dev_kind) bind(c, &
        name="ricci_talsh_device_state")
      import
      integer(c_int), value :: dev_num
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> The number, within its kind, of the device with the fewest tasks that are not over.
    integer(c_int) function talsh_device_busy_least(dev_kind) bind(c, &
        name="ricci_talsh_device_busy_least")
      import
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> This and the next two give bytes, or 0 for a device that cannot be used.
    integer(c_size_t) function talsh_device_memory_size(dev_num, dev_kind) bind(c, &
        name="ricci_talsh_device_memory_size")
      import
      integer(c_int), value :: dev_num
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> The largest tensor to plan for: a quarter of the memory.
    integer(c_size_t) function talsh_device_tensor_size(dev_num, dev_kind) bind(c, &
        name="ricci_talsh_device_tensor_size")
      import
      integer(c_int), value :: dev_num
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> The free memory, counting what is kept for reuse.
    integer(c_size_t) function talsh_device_buffer_free_size(dev_num, dev_kind) bind(c, &
        name="ricci_talsh_device_buffer_free_size")
      import
      integer(c_int), value :: dev_num
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> For the operations that name no device.
    integer(c_int) function talsh_enforce_execution_device(dev_kind, dev_num) bind(c, &
        name="ricci_talsh_enforce_execution_device")
      import
      integer(c_int), value :: dev_kind, dev_num
    end function

    !> Prints what has happened on each device since talsh_init.
    integer(c_int) function talsh_stats(dev_id, dev_kind) bind(c, name="ricci_talsh_stats")
      import
      integer(c_int), intent(in), optional :: dev_id, dev_kind
    end function
  end interface

contains

  !> Only the GPUs in the list can be used. There are no devices of the other two kinds.
  integer(c_int) function talsh_init(host_buf_size, host_arg_max, gpu_list, mic_list, &
      amd_list) result(status)
    integer(c_size_t), intent(inout), optional :: host_buf_size
    integer(c_int), intent(out), optional :: host_arg_max
    integer(c_int), intent(in), optional :: gpu_list(:), mic_list(:), amd_list(:)

    if (present(mic_list) .or. present(amd_list)) continue  ! They are unused on purpose.
    if (present(gpu_list)) then
      status = start(host_buf_size, host_arg_max, gpu_list, size(gpu_list))
    else
      status = start(host_buf_size, host_arg_max, [0], 0)
    end if
  end function

  integer(c_int) function cuda_get_device_count(dev_count) result(status)
    integer(c_int), intent(out) :: dev_count

    status = talsh_device_count(DEV_NVIDIA_GPU, dev_count)
  end function
end module
