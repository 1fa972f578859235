!> The part of talsh that finds, moves and reads the copies of a tensor.
module ricci_talsh_copies
  use tensor_algebra
  use ricci_talsh_tasks, only: talsh_task_t
  use ricci_talsh_tensors, only: talsh_tens_t
  implicit none
  private

  public :: talsh_tensor_place, talsh_tensor_discard, talsh_tensor_discard_other
  public :: talsh_tensor_presence, talsh_tensor_data_kind, talsh_tensor_get_body_access
  public :: talsh_tensor_get_scalar, talshTensorImageNorm1_cpu, talsh_tensor_print_info
  public :: talsh_tensor_print_body

  interface
    !> Puts a copy on a device. The others go, unless copy_ctrl is COPY_K.
    integer(c_int) function talsh_tensor_place(tens, dev_id, dev_kind, dev_mem, copy_ctrl, &
        talsh_task) bind(c, name="ricci_talsh_tensor_place")
      import
      type(talsh_tens_t), intent(in) :: tens
      integer(c_int), value :: dev_id
      integer(c_int), intent(in), optional :: dev_kind, copy_ctrl
      type(c_ptr), intent(in), optional, target :: dev_mem
      type(talsh_task_t), intent(inout), optional :: talsh_task
    end function

    !> Lets go of the copy on a device. This and the next refuse to discard the last one.
    integer(c_int) function talsh_tensor_discard(tens, dev_id, dev_kind) bind(c, &
        name="ricci_talsh_tensor_discard")
      import
      type(talsh_tens_t), intent(in) :: tens
      integer(c_int), value :: dev_id
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> Leaves only the copy on this device.
    integer(c_int) function talsh_tensor_discard_other(tens, dev_id, dev_kind) bind(c, &
        name="ricci_talsh_tensor_discard_other")
      import
      type(talsh_tens_t), intent(in) :: tens
      integer(c_int), value :: dev_id
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> The flat ids of the devices that hold a copy.
    integer(c_int) function talsh_tensor_presence(tens_block, ncopies, copies, data_kinds, &
        dev_kind, dev_id) bind(c, name="ricci_talsh_tensor_presence")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      integer(c_int), intent(out) :: ncopies
      integer(c_int), intent(inout) :: copies(*), data_kinds(*)
      integer(c_int), intent(in), optional :: dev_kind, dev_id
    end function

    !> The data kind of each copy, which is the same for all.
    integer(c_int) function talsh_tensor_data_kind(tens_block, num_images, data_kinds) bind(c, &
        name="ricci_talsh_tensor_data_kind")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      integer(c_int), intent(out) :: num_images
      integer(c_int), intent(inout) :: data_kinds(*)
    end function

    !> Moves it to a device. The address holds until a copy is left on another.
    integer(c_int) function talsh_tensor_get_body_access(tens_block, body_p, data_kind, dev_id, &
        dev_kind) bind(c, name="ricci_talsh_tensor_get_body_access")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      type(c_ptr), intent(out) :: body_p
      integer(c_int), value :: data_kind, dev_id
      integer(c_int), intent(in), optional :: dev_kind
    end function

    !> The element of a tensor of rank 0.
    integer(c_int) function talsh_tensor_get_scalar(tens_block, scalar_complex) bind(c, &
        name="ricci_talsh_tensor_get_scalar")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      complex(c_double_complex), intent(out) :: scalar_complex
    end function

    !> The sum of the moduli, or -1.
    real(c_double) function talshTensorImageNorm1_cpu(talsh_tens) bind(c, &
        name="ricci_talsh_tensor_norm1")
      import
      type(talsh_tens_t), intent(in) :: talsh_tens
    end function

    !> Prints its data kind, its extents and the devices that hold it.
    subroutine talsh_tensor_print_info(tens_block) bind(c, name="ricci_talsh_tensor_print_info")
      import
      type(talsh_tens_t), intent(in) :: tens_block
    end subroutine

    !> Prints the elements of at least this modulus, with indices from 0.
    subroutine talsh_tensor_print_body(tens_block, thresh) bind(c, &
        name="ricci_talsh_tensor_print_body")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      real(c_double), value :: thresh
    end subroutine
  end interface
end module
