!> The part of talsh that computes.
module ricci_talsh_operations
  use tensor_algebra
  use ricci_talsh_tasks, only: talsh_task_t
  use ricci_talsh_tensors, only: talsh_tens_t
  implicit none
  private

  public :: talsh_tensor_init, talsh_tensor_scale, get_contr_pattern_sym, talsh_tensor_slice
  public :: talsh_tensor_insert, talsh_tensor_copy, talsh_tensor_add, talsh_tensor_contract
  public :: talsh_tensor_contract_xl

  logical(c_bool), parameter :: yes = .true., no = .false.

  interface
    !> Gives every element one value, by default 0.
    integer(c_int) function talsh_tensor_init(dtens, val, dev_id, dev_kind, copy_ctrl, &
        talsh_task) bind(c, name="ricci_talsh_tensor_init")
      import
      type(talsh_tens_t), intent(in) :: dtens
      complex(c_double_complex), intent(in), optional :: val
      integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
      type(talsh_task_t), intent(inout), optional :: talsh_task
    end function

    !> Multiplies every element by val.
    integer(c_int) function talsh_tensor_scale(dtens, val, dev_id, dev_kind, copy_ctrl, &
        talsh_task) bind(c, name="ricci_talsh_tensor_scale")
      import
      type(talsh_tens_t), intent(in) :: dtens
      complex(c_double_complex), intent(in) :: val
      integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
      type(talsh_task_t), intent(inout), optional :: talsh_task
    end function

    !> Writes the text of a pattern that is given as digits.
    subroutine get_contr_pattern_sym(rank_left, rank_right, conj_bits, cptrn_dig, cptrn_sym, &
        cpl, ierr) bind(c, name="ricci_talsh_pattern_text")
      import
      integer(c_int), value :: rank_left, rank_right, conj_bits
      integer(c_int), intent(in) :: cptrn_dig(*)
      character(kind=c_char), intent(inout) :: cptrn_sym(*)
      integer(c_int), intent(out) :: cpl, ierr
    end subroutine

    integer(c_int) function copy_block(inserts, dtens, ltens, offsets, dev_id, dev_kind, &
        copy_ctrl, accumulates, talsh_task) bind(c, name="ricci_talsh_tensor_block")
      import
      logical(c_bool), value :: inserts, accumulates
      type(talsh_tens_t), intent(in) :: dtens, ltens
      integer(c_int), intent(in) :: offsets(*)
      integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
      type(talsh_task_t), intent(inout), optional :: talsh_task
    end function

    integer(c_int) function add(accumulates, cptrn, dtens, ltens, scale, dev_id, dev_kind, &
        copy_ctrl, talsh_task) bind(c, name="ricci_talsh_tensor_add")
      import
      logical(c_bool), value :: accumulates
      character(kind=c_char), intent(in) :: cptrn(*)
      type(talsh_tens_t), intent(in) :: dtens, ltens
      complex(c_double_complex), intent(in), optional :: scale
      integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
      type(talsh_task_t), intent(inout), optional :: talsh_task
    end function

    integer(c_int) function contract(cptrn, dtens, ltens, rtens, scale, dev_id, dev_kind, &
        copy_ctrl, accumulates, talsh_task) bind(c, name="ricci_talsh_tensor_contract")
      import
      character(kind=c_char), intent(in) :: cptrn(*)
      type(talsh_tens_t), intent(in) :: dtens, ltens, rtens
      complex(c_double_complex), intent(in), optional :: scale
      integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
      logical(c_bool), value :: accumulates
      type(talsh_task_t), intent(inout), optional :: talsh_task
    end function

    integer(c_int) function contract_xl(cptrn, dtens, ltens, rtens, scale, dev_id, dev_kind, &
        accumulates) bind(c, name="ricci_talsh_tensor_contract_xl")
      import
      character(kind=c_char), intent(in) :: cptrn(*)
      type(talsh_tens_t), intent(in) :: dtens, ltens, rtens
      complex(c_double_complex), intent(in), optional :: scale
      integer(c_int), intent(in), optional :: dev_id, dev_kind
      logical(c_bool), value :: accumulates
    end function
  end interface

contains

  !> Overwrites dtens with the block of ltens at these offsets, which count from 0.
  integer(c_int) function talsh_tensor_slice(dtens, ltens, offsets, dev_id, dev_kind, copy_ctrl, &
      accumulative, talsh_task) result(status)
    type(talsh_tens_t), intent(in) :: dtens, ltens
    integer(c_int), intent(in) :: offsets(*)
    integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
    logical, intent(in), optional :: accumulative
    type(talsh_task_t), intent(inout), optional :: talsh_task

    status = copy_block(no, dtens, ltens, offsets, dev_id, dev_kind, copy_ctrl, &
        choice(accumulative, no), talsh_task)
  end function

  !> Overwrites the block of dtens at these offsets with ltens.
  integer(c_int) function talsh_tensor_insert(dtens, ltens, offsets, dev_id, dev_kind, &
      copy_ctrl, accumulative, talsh_task) result(status)
    type(talsh_tens_t), intent(in) :: dtens, ltens
    integer(c_int), intent(in) :: offsets(*)
    integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
    logical, intent(in), optional :: accumulative
    type(talsh_task_t), intent(inout), optional :: talsh_task

    status = copy_block(yes, dtens, ltens, offsets, dev_id, dev_kind, copy_ctrl, &
        choice(accumulative, no), talsh_task)
  end function

  !> Overwrites, whatever sign the pattern has.
  integer(c_int) function talsh_tensor_copy(cptrn, dtens, ltens, dev_id, dev_kind, copy_ctrl, &
      talsh_task) result(status)
    character(*), intent(in) :: cptrn
    type(talsh_tens_t), intent(in) :: dtens, ltens
    integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
    type(talsh_task_t), intent(inout), optional :: talsh_task

    status = add(no, trim(cptrn)//c_null_char, dtens, ltens, dev_id=dev_id, dev_kind=dev_kind, &
        copy_ctrl=copy_ctrl, talsh_task=talsh_task)
  end function

  !> Adds, whatever sign the pattern has.
  integer(c_int) function talsh_tensor_add(cptrn, dtens, ltens, scale, dev_id, dev_kind, &
      copy_ctrl, talsh_task) result(status)
    character(*), intent(in) :: cptrn
    type(talsh_tens_t), intent(in) :: dtens, ltens
    complex(c_double_complex), intent(in), optional :: scale
    integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
    type(talsh_task_t), intent(inout), optional :: talsh_task

    status = add(yes, trim(cptrn)//c_null_char, dtens, ltens, scale, dev_id, dev_kind, &
        copy_ctrl, talsh_task)
  end function

  !> Adds unless accumulative is false, whatever sign the pattern has.
  integer(c_int) function talsh_tensor_contract(cptrn, dtens, ltens, rtens, scale, dev_id, &
      dev_kind, copy_ctrl, accumulative, talsh_task) result(status)
    character(*), intent(in) :: cptrn
    type(talsh_tens_t), intent(in) :: dtens, ltens, rtens
    complex(c_double_complex), intent(in), optional :: scale
    integer(c_int), intent(in), optional :: dev_id, dev_kind, copy_ctrl
    logical, intent(in), optional :: accumulative
    type(talsh_task_t), intent(inout), optional :: talsh_task

    status = contract(trim(cptrn)//c_null_char, dtens, ltens, rtens, scale, dev_id, dev_kind, &
        copy_ctrl, choice(accumulative, yes), talsh_task)
  end function

  !> The same, and waits. With a dev_kind and no dev_id, all GPUs share the work.
  integer(c_int) function talsh_tensor_contract_xl(cptrn, dtens, ltens, rtens, scale, dev_id, &
      dev_kind, accumulative) result(status)
    character(*), intent(in) :: cptrn
    type(talsh_tens_t), intent(in) :: dtens, ltens, rtens
    complex(c_double_complex), intent(in), optional :: scale
    integer(c_int), intent(in), optional :: dev_id, dev_kind
    logical, intent(in), optional :: accumulative

    status = contract_xl(trim(cptrn)//c_null_char, dtens, ltens, rtens, scale, dev_id, dev_kind, &
        choice(accumulative, yes))
  end function

  pure logical(c_bool) function choice(given, absent)
    logical, intent(in), optional :: given
    logical(c_bool), intent(in) :: absent

    choice = absent
    if (present(given)) choice = logical(given, c_bool)
  end function
end module
