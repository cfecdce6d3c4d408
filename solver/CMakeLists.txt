add_subdirectory(backend)
