if(NOT TARGET camlane_python)
  return()
endif()

# One test for each file. Their cost starts them first, or the run would end by waiting for the longest.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -ra -p no:cacheprovider ${file})
  set_tests_properties(Python.${name} PROPERTIES TIMEOUT 600 COST 30 ENVIRONMENT PYTHONPATH=${CMAKE_BINARY_DIR}/python)
endforeach()
