set(files
  arithmetic.cpp
  array_view.cpp
  assembly.cpp
  builder.cpp
  call.cpp
  conversions.cpp
  held_lists.cpp
  listing.cpp
  matmul.cpp
  sparse_tensor.cpp
  wrap.cpp
)
target_sources(ricci PRIVATE ${files})
# In one unit with the operations, which can then inline the members of SparseTensor.
set_source_files_properties(${files} TARGET_DIRECTORY ricci PROPERTIES UNITY_GROUP sparse)
