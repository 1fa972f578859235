!> The part of talsh that makes a tensor, and gives or changes its shape.
module ricci_talsh_tensors
  use tensor_algebra
  implicit none
  private

  public :: talsh_tensor_construct, talsh_tensor_is_empty, talsh_tensor_reshape
  public :: talsh_valid_data_kind, talsh_tensor_destruct, talsh_tensor_rank, talsh_tensor_volume
  public :: talsh_tensor_dimensions, talsh_tensor_shape

  type, bind(c), public :: talsh_tens_t
    type(c_ptr), private :: tensor = c_null_ptr
  end type

  !> Over ext_mem as it is, or else filled by init_method, with init_val or with 0.
  !> ext_mem is a target, or gfortran may assume that the address in it is not kept.
  interface talsh_tensor_construct
    module procedure from_extents, from_text, from_shape
  end interface

  interface
    integer(c_int) function construct(tens_block, data_kind, text, rank, extents, dev_id, &
        ext_mem, in_hab, init_method, init_val) bind(c, name="ricci_talsh_tensor_construct")
      import
      type(talsh_tens_t), intent(inout) :: tens_block
      integer(c_int), value :: data_kind, rank
      character(kind=c_char), intent(in), optional :: text(*)
      integer(c_int), intent(in) :: extents(*)
      integer(c_int), intent(in), optional :: dev_id, in_hab
      type(c_ptr), intent(in), optional, target :: ext_mem
      type(c_funptr), value :: init_method
      complex(c_double_complex), intent(in), optional :: init_val
    end function

    integer(c_int) function change_shape(tens_block, rank, extents) bind(c, &
        name="ricci_talsh_tensor_reshape")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      integer(c_int), value :: rank
      integer(c_int), intent(in) :: extents(*)
    end function

    !> YEP or NOPE.
    integer(c_int) function talsh_valid_data_kind(datk, datk_size) bind(c, &
        name="ricci_talsh_valid_data_kind")
      import
      integer(c_int), value :: datk
      integer(c_int), intent(out) :: datk_size
    end function

    !> Frees it, and leaves it empty. It may be empty already.
    integer(c_int) function talsh_tensor_destruct(tens_block) bind(c, &
        name="ricci_talsh_tensor_destruct")
      import
      type(talsh_tens_t), intent(inout) :: tens_block
    end function

    !> -1 if it is empty.
    integer(c_int) function talsh_tensor_rank(tens_block) bind(c, name="ricci_talsh_tensor_rank")
      import
      type(talsh_tens_t), intent(in) :: tens_block
    end function

    !> The number of elements, or 0 if it is empty.
    integer(c_size_t) function talsh_tensor_volume(tens_block) bind(c, &
        name="ricci_talsh_tensor_volume")
      import
      type(talsh_tens_t), intent(in) :: tens_block
    end function

    !> tens_dims needs room for an extent for each axis.
    integer(c_int) function talsh_tensor_dimensions(tens_block, tens_rank, tens_dims) bind(c, &
        name="ricci_talsh_tensor_dimensions")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      integer(c_int), intent(out) :: tens_rank
      integer(c_int), intent(inout) :: tens_dims(*)
    end function

    !> The shape needs no freeing, and may outlive the tensor.
    integer(c_int) function talsh_tensor_shape(tens_block, tens_shape) bind(c, &
        name="ricci_talsh_tensor_shape")
      import
      type(talsh_tens_t), intent(in) :: tens_block
      type(talsh_tens_shape_t), intent(inout) :: tens_shape
    end function
  end interface

contains

  integer(c_int) function from_extents(tens_block, data_kind, tens_shape, dev_id, ext_mem, &
      in_hab, init_method, init_val) result(status)
    type(talsh_tens_t), intent(inout) :: tens_block
    integer(c_int), intent(in) :: data_kind, tens_shape(:)
    integer(c_int), intent(in), optional :: dev_id, in_hab
    type(c_ptr), intent(in), optional, target :: ext_mem
    procedure(talsh_tens_init_i), optional :: init_method
    complex(c_double_complex), intent(in), optional :: init_val

    status = construct(tens_block, data_kind, rank=size(tens_shape), extents=tens_shape, &
        dev_id=dev_id, ext_mem=ext_mem, in_hab=in_hab, init_method=address_of(init_method), &
        init_val=init_val)
  end function

  integer(c_int) function from_text(tens_block, data_kind, tens_shape, dev_id, ext_mem, in_hab, &
      init_method, init_val) result(status)
    type(talsh_tens_t), intent(inout) :: tens_block
    integer(c_int), intent(in) :: data_kind
    character(*), intent(in) :: tens_shape
    integer(c_int), intent(in), optional :: dev_id, in_hab
    type(c_ptr), intent(in), optional, target :: ext_mem
    procedure(talsh_tens_init_i), optional :: init_method
    complex(c_double_complex), intent(in), optional :: init_val

    status = construct(tens_block, data_kind, trim(tens_shape)//c_null_char, 0, [0], dev_id, &
        ext_mem, in_hab, address_of(init_method), init_val)
  end function

  integer(c_int) function from_shape(tens_block, data_kind, tens_shape, dev_id, ext_mem, in_hab, &
      init_method, init_val) result(status)
    type(talsh_tens_t), intent(inout) :: tens_block
    integer(c_int), intent(in) :: data_kind
    type(talsh_tens_shape_t), intent(in) :: tens_shape
    integer(c_int), intent(in), optional :: dev_id, in_hab
    type(c_ptr), intent(in), optional, target :: ext_mem
    procedure(talsh_tens_init_i), optional :: init_method
    complex(c_double_complex), intent(in), optional :: init_val
    integer(c_int), pointer :: dims(:)
    integer(c_int) :: extents(max(tens_shape%num_dim, 0))

    if (size(extents) > 0) then
      call c_f_pointer(tens_shape%dims, dims, shape(extents))
      extents = dims
    end if
    status = construct(tens_block, data_kind, rank=tens_shape%num_dim, extents=extents, &
        dev_id=dev_id, ext_mem=ext_mem, in_hab=in_hab, init_method=address_of(init_method), &
        init_val=init_val)
  end function

  type(c_funptr) function address_of(init_method)
    procedure(talsh_tens_init_i), optional :: init_method

    address_of = c_null_funptr
    if (present(init_method)) address_of = c_funloc(init_method)
  end function

  pure logical function talsh_tensor_is_empty(tens_block)
    type(talsh_tens_t), intent(in) :: tens_block

    talsh_tensor_is_empty = .not. c_associated(tens_block%tensor)
  end function

  !> To another shape of the same volume. No element moves.
  integer(c_int) function talsh_tensor_reshape(tens_block, tens_dims) result(status)
    type(talsh_tens_t), intent(inout) :: tens_block
    integer(c_int), intent(in) :: tens_dims(:)

    status = change_shape(tens_block, size(tens_dims), tens_dims)
  end function
end module
