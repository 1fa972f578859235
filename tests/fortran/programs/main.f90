!> Runs the group of tests that its argument names.
program main
  use arrays_test
  use checks
  use ricci
  use talsh_algebra_test
  use talsh_devices_test
  use talsh_session_test
  use verbs_test
  implicit none
  character(20) :: group
  real :: a(2, 3) = 0, b(2)

  call get_command_argument(1, group)
  select case (group)
  case ("arrays"); call test_arrays()
  case ("verbs"); call test_verbs()
  case ("talsh_algebra"); call test_talsh_algebra()
  case ("talsh_devices"); call test_talsh_devices()
  case ("talsh_session"); call test_talsh_session()
  case ("talsh_reports"); call print_talsh_reports()
  case ("without_stat")
    call ricci_einsum("ij->j", a, b)
    stop  ! With status 0: the call should have ended the program.
  end select
  print "(i0, a, i0, a)", passed, " passed, ", failed, " failed"
  if (failed > 0 .or. passed == 0) stop 1
end program
